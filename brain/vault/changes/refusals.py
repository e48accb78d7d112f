"""A write that the store refused shows as a problem, with its reason, until its folder is written again."""

from collections.abc import Iterable, Mapping
from posixpath import dirname

from .. import health
from ..layout import internal
from ..records import load_table, save_table
from ..vault import Vault

_FOLDERS = internal("refused-writes.json")


def note(vault: Vault, refused: Mapping[str, str], written: Iterable[str]) -> None:
    """`refused` has the reason for each path."""
    before = load_table(vault, _FOLDERS)
    mended = before.keys() & map(dirname, written)
    for folder in mended:
        health.clear(vault, f"refused {folder}")
    for path, reason in refused.items():
        health.report(vault, f"refused {dirname(path)}", f"{path} was not written. {reason}")
    if (folders := before.keys() - mended | set(map(dirname, refused))) != before.keys():
        save_table(vault, _FOLDERS, dict.fromkeys(sorted(folders)))
