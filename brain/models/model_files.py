"""Finds a model's files: in a folder that the user names, or fetched once from the Hugging Face hub."""

import json
import os
import re
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...schemas.errors import Unavailable
from ..base.ids import short_id
from ..base.locks import file_lock
from ..base.machine import cache_root, private_folder
from ..base.progress import while_beating

RETRY_SECONDS = 600

_SMALL_FILES = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx")
_FULL_FILES = ("onnx/model.onnx", "model.onnx")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_WEIGHTS = "model.safetensors"


class ModelFiles(NamedTuple):
    folder: Path
    onnx: Path


def model_files(name: str, *, retry: bool = False) -> ModelFiles:
    """Find a model's files, downloading or converting them if need be.

    Raises `Unavailable` with a reason. A failed download is not tried again soon, unless `retry`.
    """
    folder = Path(name).expanduser()
    if _HUB_NAME.fullmatch(name):
        folder = _download(name, retry)
    if not (folder / "tokenizer.json").is_file():
        raise Unavailable("it is neither a hub name, nor an address, nor a folder with a tokenizer.json")
    if not (found := _onnx_in(folder)):
        found = _converted_path(folder)
        with file_lock(f"{found}.lock", "converting a model", wait=600):
            if not found.is_file():
                from .bert import convert

                convert(folder, found)
    return ModelFiles(folder, found)


def is_ready(name: str) -> bool:
    """Whether the model can be loaded with no download and no conversion."""
    folder = _hub_folder(name) if _HUB_NAME.fullmatch(name) else Path(name).expanduser()
    if _HUB_NAME.fullmatch(name) and not (folder / ".complete").is_file():
        return False
    return bool(_onnx_in(folder)) or ((folder / _WEIGHTS).is_file() and _converted_path(folder).is_file())


def _models_folder() -> Path:
    return Path(private_folder(os.path.join(cache_root(), "models")))


def _hub_folder(name: str) -> Path:
    return _models_folder() / name.replace("/", "--")


def _onnx_in(folder: Path) -> Path | None:
    known = (folder / file for file in (*_SMALL_FILES, *_FULL_FILES))
    return next((file for file in (*known, *sorted(folder.glob("*.onnx"))) if file.is_file()), None)


def _converted_path(folder: Path) -> Path:
    if not (folder / _WEIGHTS).is_file():
        raise Unavailable(f"it has neither an ONNX file nor a {_WEIGHTS}")
    status = (folder / _WEIGHTS).stat()
    return _models_folder() / f"{short_id(str(folder), str(status.st_size), str(status.st_mtime_ns))}.onnx"


def _download(name: str, retry: bool) -> Path:
    folder = _hub_folder(name)
    complete, failed = folder / ".complete", folder / ".failed"
    if complete.is_file():
        return folder
    folder.mkdir(exist_ok=True)
    with file_lock(f"{folder}.lock", f"downloading {name}", wait=600):
        if not retry and failed.is_file() and time.time() - failed.stat().st_mtime < RETRY_SECONDS:
            raise Unavailable(failed.read_text("utf-8"))
        if not complete.is_file():
            print(f"Downloading the model {name} from Hugging Face, once.", file=sys.stderr)
            try:
                _fetch_model(name, folder)
            except Unavailable as error:
                failed.write_text(str(error), "utf-8")
                raise
            complete.touch()
            failed.unlink(missing_ok=True)
    return folder


def _fetch_model(name: str, folder: Path) -> None:
    if not _fetch(name, "tokenizer.json", folder):
        raise Unavailable("the hub has no such model, or it has no tokenizer.json")
    for optional in ("config.json", "1_Pooling/config.json"):
        _fetch(name, optional, folder)
    # Weights that can be converted to 8 bits run faster than a full ONNX file, and are often half its size.
    larger = (_WEIGHTS, *_FULL_FILES) if _can_convert(folder) else (*_FULL_FILES, _WEIGHTS)
    if not any(_fetch(name, file, folder) for file in (*_SMALL_FILES, *larger)):
        raise Unavailable(f"the hub has neither an ONNX file nor a {_WEIGHTS} for it")


def _can_convert(folder: Path) -> bool:
    from .bert import is_convertible

    with suppress(OSError, ValueError):
        return is_convertible(json.loads((folder / "config.json").read_text("utf-8")))
    return False


def _fetch(name: str, file: str, folder: Path) -> bool:
    """False where the hub does not offer the file."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(name, file), str):
        (folder / file).parent.mkdir(exist_ok=True)
        shutil.copyfile(cached, folder / file)
        return True
    if constants.HF_HUB_OFFLINE and (folder / "tokenizer.json").is_file():
        return False
    try:
        while_beating(lambda: hf_hub_download(name, file, local_dir=folder))
    except Exception as error:
        for cause in (error, error.__cause__):  # A refusal comes wrapped in "check your connection".
            with suppress(AttributeError):
                if getattr(cause, "response").status_code in (401, 403, 404):  # noqa: B009
                    return False
        raise Unavailable(
            f"it could not be downloaded ({type(error.__cause__ or error).__name__})"
        ) from error
    return True
