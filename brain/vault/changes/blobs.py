"""The contents before and after each change, kept by hash.

An image is compressed against the one that it replaced, so a line added to a long page costs about a line.
"""

from collections.abc import Iterator
from typing import NamedTuple

import zstandard

from ...store import Store
from ..layout import internal

_FOLDER = internal("images")
_LONGEST_CHAIN = 200
_LARGEST_BASE = 32 * 1024 * 1024


class _Image(NamedTuple):
    base: str | None
    depth: int
    packed: bytes


def has(store: Store, name: str) -> bool:
    return store.stat(_path(name)) is not None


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


def load(store: Store, name: str) -> bytes | None:
    """None if the image was pruned or is damaged."""
    chain, link = list[_Image](), name
    while link is not None:
        if (image := _read(store, link)) is None or len(chain) > _LONGEST_CHAIN:
            return None
        chain.append(image)
        link = image.base
    data = None
    for image in reversed(chain):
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
        if image := _read(store, name):
            data = _unpack(image.packed, base_data)
            yield name, image.base, data
            pending += [(child, data) for child in children.get(name, ())]


def bases(store: Store) -> dict[str, str | None]:
    """Every image's name, with the image that it needs. Before deleting a base, `rewrite` what needs it."""
    names = (entry.path.rpartition("/")[2] for entry in store.walk(_FOLDER))
    return {name: image.base for name in names if (image := _read(store, name))}


def rewrite(store: Store, name: str, data: bytes) -> None:
    """Store an image whole, under its old name. The caller holds the vault lock."""
    store.put(_path(name), _render(_Image(None, 0, _pack(data))))


def discard(store: Store, name: str) -> None:
    store.discard(_path(name))


def is_image(path: str) -> bool:
    return path.startswith(_FOLDER + "/")


def _path(name: str) -> str:
    return f"{_FOLDER}/{name[:2]}/{name}"


def _render(image: _Image) -> bytes:
    return f"{image.base or '-'} {image.depth}\n".encode() + image.packed


def _read(store: Store, name: str) -> _Image | None:
    header, _, packed = (store.read(_path(name)) or b"").partition(b"\n")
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
