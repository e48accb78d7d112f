"""How a document's pages are shared among activities."""

from .documents import Batch

BATCH_PAGES = 8


def batches_of(pages: int) -> list[Batch]:
    return [
        Batch(first=first, last=min(first + BATCH_PAGES - 1, pages))
        for first in range(1, pages + 1, BATCH_PAGES)
    ]
