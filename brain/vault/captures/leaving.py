"""How a capture leaves the inbox: only once the stream has its words."""

from collections.abc import Iterable, Sequence

from ...base.ids import digest, short_id
from ..changes.draft import Draft
from ..changes.retry import commit_afresh
from ..questions import Choice, Question, question_path, quoted, render_question
from ..vault import Vault
from . import copies, ledger, stream
from .inbox import Waiting
from .repeats import is_same


def copy_to_stream(draft: Draft, waiting: Sequence[Waiting]) -> None:
    """Add waiting captures to the stream. One that has been filed was sent again, and is only removed."""
    vault, pages = draft.vault, dict[str, list[Waiting]]()
    filed = ledger.look_up(vault.store, (item.capture.id for item in waiting))
    remove_resent(draft, (item for item in waiting if item.capture.id in filed))
    for item in (item for item in waiting if item.capture.id not in filed):
        pages.setdefault(stream.page_of(vault.layout, item.capture), []).append(item)
    for page, items in pages.items():
        copies.keep(vault, (item.capture for item in items))
        draft.write(page, stream.with_entries(draft.text(page), (item.capture for item in items)))


def remove_resent(draft: Draft, waiting: Iterable[Waiting]) -> None:
    """Remove the files whose words were filed or forgotten. Any other stays, for the next `reconcile`."""
    items, pages = list(waiting), stream.Pages(draft.vault)
    filed = ledger.look_up(draft.vault.store, (item.capture.id for item in items))
    for item in items:
        page = filed.get(item.capture.id)
        held = pages.capture(page, item.capture.id) if page else None
        if page == ledger.FORGOTTEN or (held and is_same(item.capture, held)):
            if (data := draft.read(item.path)) is not None and digest(data) == item.hash:
                draft.remove(item.path)


def set_aside(vault: Vault, item: Waiting, reason: str) -> str | None:
    """Move a capture that cannot be filed to the stream, and show it whole in Review. Returns that page."""
    capture = item.capture
    question = Question(
        id=short_id("aside", capture.id),
        kind="aside",
        title="A capture could not be filed",
        body=f"{reason}\n\n{quoted(capture.text)}\n\n{stream.citation(vault.layout, capture)}",
        choices=(Choice("Leave it in the stream, where search finds it", "dismiss"),),
        asked=vault.now().date(),
        captures=(capture.id,),
    )
    path = question_path(vault.layout, question)

    def fill(draft: Draft) -> None:
        if (data := draft.read(item.path)) is not None and digest(data) == item.hash:
            copy_to_stream(draft, [item])
            if draft.read(item.path) is not None:
                draft.file(item)
                draft.write(path, draft.text(path) or render_question(question))

    commit_afresh(vault, fill, author="night", reason="Set a capture aside")
    return path if vault.store.stat(path) else None
