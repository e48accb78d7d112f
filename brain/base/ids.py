"""Hashes and ids."""

import os
import re
from hashlib import sha256

_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
_OUR_NOTE = "nc-"


def digest(data: bytes) -> str:
    """The content hash used by stores, changes and `write --expect`."""
    return sha256(data).hexdigest()


def short_id(*parts: str) -> str:
    """Twelve characters that follow from `parts`, legal in a file name and an Obsidian block id."""
    number = int.from_bytes(sha256("\0".join(parts).encode("utf-8", "surrogatepass")).digest()[:8])
    return "".join(_ALPHABET[(number >> shift) & 31] for shift in range(0, 60, 5))


def random_id() -> str:
    return short_id(os.urandom(16).hex())


def capture_id(key: str) -> str:
    """A caller's key as an id: itself where it is legal as one, else its hash. An id maps to itself."""
    return key if re.fullmatch(r"[a-z0-9][a-z0-9-]{0,63}", key) else short_id("key", key)


def note_id(*parts: str) -> str:
    """The `id` property for a note that nightclerk writes, and may therefore edit unasked."""
    return _OUR_NOTE + short_id(*parts)


def is_our_note(id_property: object) -> bool:
    return isinstance(id_property, str) and id_property.startswith(_OUR_NOTE)
