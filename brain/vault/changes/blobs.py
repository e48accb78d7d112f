"""The contents before and after each change, kept by hash.

An image is compressed against the one that it replaced, so a line added to a long page costs about a line.
A base is never in a newer pack than the images that need it, so deleting the newest first strands none.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import zstandard

from ...base.progress import beat
from ...store import Entry, Store
from ..layout import internal
from .packs import Damaged, Packs

_FOLDER = internal("images")
_PACKS = internal("images", "packs")
_LONGEST_CHAIN = 200
_LARGEST_BASE = 32 * 1024 * 1024


class _Image(NamedTuple):
    base: str | None
    depth: int
    packed: bytes


def has(store: Store, name: str) -> bool:
    return _path(name) in _with_neighbours(store, name)


def save(store: Store, name: str, data: bytes, base: tuple[str, bytes] | None = None) -> bool:
    """Keep `data`, as a difference from the saved image `base` if that pays. False if it was there already."""
    if has(store, name):
        return False
    image = _Image(None, 0, _pack(data))
    if base and 0 < len(base[1]) <= _LARGEST_BASE and len(image.packed) > 256:
        parent = _read(store, base[0])
        if parent and parent.depth < _LONGEST_CHAIN:
            difference = _pack(data, base[1])
            if len(difference) * 2 < len(image.packed):
                image = _Image(base[0], parent.depth + 1, difference)
    return store.create(_path(name), _render(image))


def ensure(store: Store, name: str, data: bytes) -> None:
    """Keep `data`, and store it whole again if a folder has lost an image that it needs. Hold the vault lock."""
    if not save(store, name, data) and store.root and _chain(store, name) is None:
        with suppress(Damaged):
            rewrite(store, name, data)


def load(store: Store, name: str) -> bytes | None:
    """Read a stored version of a file. None if the image was pruned or is damaged."""
    data = None
    for image in reversed(_chain(store, name) or ()):
        if (data := _unpack(image.packed, data)) is None:
            return None
    return data


def everything(store: Store) -> Iterator[tuple[str, str | None, bytes | None]]:
    """The name, base and content of every image, bases first, unpacking each only once."""
    children: dict[str | None, list[str]] = {}
    for name, base in bases(store).items():
        children.setdefault(base, []).append(name)
    pending: list[tuple[str, bytes | None]] = [(name, None) for name in children.get(None, ())]
    while pending:
        name, base_data = pending.pop()
        beat()
        if image := _read(store, name):
            data = _unpack(image.packed, base_data)
            yield name, image.base, data
            pending += [(child, data) for child in children.get(name, ())]


def bases(store: Store) -> dict[str, str | None]:
    """Every image's name, with the image that it needs. Before deleting a base, `rewrite` what needs it."""
    loose = ((entry.path, store.read(entry.path)) for entry in _loose(store))
    packed = (file for _, files in packs(store).everything() for file in files.items())
    return {_name(path): image.base for path, data in chain(loose, packed) if (image := _parse(data))}


def entries(store: Store) -> dict[str, Entry]:
    """Each image's size, and when it was last written or packed, by its name."""
    packed = {
        _name(path): pack._replace(path=path, size=len(data))
        for pack, files in packs(store).everything()
        for path, data in files.items()
    }
    return packed | {_name(entry.path): entry for entry in _loose(store)}


def rewrite(store: Store, name: str, data: bytes) -> None:
    """Store an image whole, under its old name. The caller holds the vault lock."""
    packs(store).replace({_path(name): _render(_Image(None, 0, _pack(data)))})


def discard(store: Store, names: Sequence[str]) -> None:
    """Delete images. Name an image before its base. The caller holds the vault lock."""
    packs(store).discard([_path(name) for name in names])


def packs(store: Store) -> Packs:
    return Packs(store, _PACKS)


def to_pack(store: Store, most_loose: int) -> list[Entry]:
    """The loose images, bases first, once there are more than `most_loose`."""

    def depth(entry: Entry) -> int:
        beat()
        return image.depth if (image := _parse(store.read(entry.path))) else 0

    return sorted(loose, key=depth) if len(loose := _loose(store)) > most_loose else []


def _loose(store: Store) -> list[Entry]:
    return [entry for entry in store.walk(_FOLDER) if entry.path == _path(_name(entry.path))]


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _path(name: str) -> str:
    return f"{_FOLDER}/{name[:2]}/{name}"


def _render(image: _Image) -> bytes:
    return f"{image.base or '-'} {image.depth}\n".encode() + image.packed


def _chain(store: Store, name: str) -> list[_Image] | None:
    """The image, then its base, and so on. None if one is missing."""
    images, link = list[_Image](), name
    at_hand: Mapping[str, bytes] = {}
    while link is not None:
        at_hand = at_hand if _path(link) in at_hand else _with_neighbours(store, link)
        if (image := _parse(at_hand.get(_path(link)))) is None or len(images) > _LONGEST_CHAIN:
            return None
        images.append(image)
        link = image.base
    return images


def _with_neighbours(store: Store, name: str) -> Mapping[str, bytes]:
    try:
        return packs(store).read_with_neighbours(_path(name))
    except Damaged:
        return {}


def _read(store: Store, name: str) -> _Image | None:
    return _parse(_with_neighbours(store, name).get(_path(name)))


def _parse(data: bytes | None) -> _Image | None:
    header, _, packed = (data or b"").partition(b"\n")
    base, _, depth = header.decode("ascii", "replace").partition(" ")
    return _Image(None if base == "-" else base, int(depth), packed) if depth.isdigit() else None


def _dictionary(base: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(base, dict_type=zstandard.DICT_TYPE_RAWCONTENT)


def _pack(data: bytes, base: bytes | None = None) -> bytes:
    if base is None:
        return zstandard.ZstdCompressor(write_checksum=True).compress(data)
    # The window and the match table must span the whole base, or a large page would be stored again.
    span = max(12, (len(base) + len(data)).bit_length())
    parameters = zstandard.ZstdCompressionParameters.from_level(
        6, window_log=min(span, 27), hash_log=min(span, 25), write_checksum=1, write_content_size=1
    )
    return zstandard.ZstdCompressor(dict_data=_dictionary(base), compression_params=parameters).compress(data)


def _unpack(packed: bytes, base: bytes | None) -> bytes | None:
    try:
        return zstandard.ZstdDecompressor(dict_data=_dictionary(base) if base else None).decompress(packed)
    except zstandard.ZstdError:
        return None
