"""Finding texts that are nearly the same, without comparing every pair."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..base.progress import beat
from .comments import without_comments
from .links import without_citations
from .terms import content_words

_BANDS, _ROWS = 24, 4
_NEIGHBOURS = 3
_LONGEST = 40_000
_TITLE = re.compile(r"\A\s*# .*")
_MULTIPLIERS = np.random.default_rng(0).integers(1, 2**63, _BANDS * _ROWS, dtype=np.uint64) | np.uint64(1)


def near_duplicates(
    bodies: Sequence[str], threshold: float, least_words: int = 4
) -> list[tuple[int, int, float]]:
    """Pairs of positions, the earlier first, with the share of their wording that they have in common.

    MinHash sorts the texts into buckets, and each meets only the last few of its own, so the time is linear.
    Of many copies, not every pair is given, but enough to connect them.
    """
    wordings = [_wording(body, least_words) for body in bodies]
    buckets: defaultdict[tuple[int, bytes], list[int]] = defaultdict(list)
    pairs = []
    for at, wording in enumerate(wordings):
        beat()
        if not wording:
            continue
        hashes = np.fromiter(wording, np.uint64, len(wording))
        signature = (np.outer(_MULTIPLIERS, hashes) >> np.uint64(32)).min(axis=1).reshape(_BANDS, _ROWS)
        near: set[int] = set()
        for band, row in enumerate(signature):
            bucket = buckets[band, row.tobytes()]
            near.update(bucket[-_NEIGHBOURS:])
            bucket.append(at)
        shares = ((other, _share(wordings[other], wording)) for other in sorted(near))
        pairs += [(other, at, round(share, 3)) for other, share in shares if share >= threshold]
    return pairs


def _wording(body: str, least_words: int) -> frozenset[int]:
    """Words and pairs of words, without the title and the citations."""
    beat()
    words = content_words(_TITLE.sub("", without_citations(without_comments(body[:_LONGEST]))))
    pieces = {*words, *map(" ".join, pairwise(words))} if len(set(words)) >= least_words else ()
    return frozenset(zlib.crc32(piece.encode("utf-8", "replace")) for piece in pieces)


def _share(one: frozenset[int], other: frozenset[int]) -> float:
    return 2 * len(one & other) / (len(one) + len(other))
