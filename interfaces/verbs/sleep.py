"""Shrinking cold notes, bringing them back, and the other upkeep that sleep does."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ...schemas.errors import BadInput, NotFound
from .base import Verbs

if TYPE_CHECKING:
    from ...brain.sleep.survey import Survey
    from ...schemas.sleep import (
        Consolidated,
        LinksRefreshed,
        Picture,
        Pruned,
        RulesLifted,
        SleepReport,
        Woken,
    )

_MOST_NAMED = 400


class SleepVerbs(Verbs):
    def sleep(
        self,
        *paths: str | Sequence[str],
        apply: bool = False,
        tier: str | None = None,
        progress: Callable[[str], None] | None = None,
    ) -> "SleepReport":
        """The weekly pass, or only the notes and folders in `paths`, however young. A dry run unless `apply`."""
        from ...brain.sleep.preview import preview
        from ...brain.sleep.reading import check_tier
        from ...schemas.sleep import SleepRequest

        named = self._notes_named(paths)
        if tier and not named:
            raise BadInput("A tier needs the notes to put at it. Name them, or leave it out.")
        if len(named) > _MOST_NAMED:
            raise BadInput(
                f"That is {len(named):,} notes, and one run takes {_MOST_NAMED}. Name fewer at a time."
            )
        request = SleepRequest(paths=named, tier=check_tier(tier) if tier else None)
        if named or not apply:
            report = preview(self._vault, request)
            if not apply or not report.notes:
                return report.model_copy(update={"applied": apply})

        from ...workers.runner import run_workflow
        from ...workflows.sleep import Sleep

        return run_workflow(
            self._vault,
            Sleep.run,
            request,
            summary="Sleep",
            agent=self.agent,
            progress=progress,
            exclusive=True,
        )

    def wake(self, *paths: str | Sequence[str], append_edits: bool = False) -> "Woken":
        """Restore sleeping notes from the archive, with any edits to their summaries.

        An edit with no clear place in the original becomes a question, or with `append_edits` goes at its end.
        """

        from ...brain.pages.archive_names import live_path
        from ...brain.pages.waking import wake
        from ...brain.vault.changes.commit import recover_if_home
        from ...schemas.sleep import Woken
        from ...workers.client.relay import commit_anywhere

        recover_if_home(self._vault)
        if not (named := self._notes_named(paths)):
            raise BadInput("Name the notes to wake, or their folder.")
        # A search hit names the original.
        named = tuple(dict.fromkeys(live_path(self._vault.layout, path) or path for path in named))
        woken = (
            wake(self._vault, path, author=self._author, commit=commit_anywhere, append_edits=append_edits)
            for path in named
        )
        return Woken(notes=list(woken))

    def consolidate(self, *, threshold: float | None = None, apply: bool = False) -> "Consolidated":
        """Merge our near-duplicate notes and memories, and ask about a person's. A dry run unless `apply`."""
        from ...brain.sleep.consolidation import consolidate

        return consolidate(self._survey(), threshold=threshold, apply=apply)

    def extract_rules(
        self, path: str | None = None, *, apply: bool = False, page: str | None = None
    ) -> "RulesLifted":
        """Lift constraints from one note, or the much-read ones, into Rules or `page`. A dry run unless `apply`."""
        from ...brain.pages.reading import check_access, relative_path
        from ...brain.sleep.rules import lift_rules

        if page:
            check_access(self._vault, page := relative_path(self._vault, page), self.agent)
        return lift_rules(self._survey(), self._note_named(path) if path else None, apply=apply, page=page)

    def refresh_links(self, path: str | None = None, *, apply: bool = False) -> "LinksRefreshed":
        """Bring the `links` property of one note, or of all ours, up to date. A dry run unless `apply`."""
        from ...brain.sleep.links import refresh_links

        return refresh_links(self._survey(), self._note_named(path) if path else None, apply=apply)

    def prune(self, *, days: int = 365, sleeping: bool = False, apply: bool = False) -> "Pruned":
        """Delete originals and undo images older than `days`. A dry run unless `apply`.

        The original of a note that is still asleep goes only with `sleeping`.
        """
        from ...brain.sleep.pruning import prune

        return prune(self._survey(), days=days, sleeping=sleeping, apply=apply, author=self._author)

    def picture(self, path: str, *, tier: str = "full") -> "Picture":
        """A note as a PNG, with what it would cost beside the text. This counts as use of the note."""
        from ...brain.pages.reading import read_page
        from ...brain.sleep.reading import picture_of
        from ...brain.vault.usage import record_read

        vault = self._readable_vault
        picture = picture_of(vault, read_page(vault, path, agent=self.agent).path, tier)
        record_read(vault, picture.path)
        return picture

    def _survey(self) -> "Survey":
        from ...brain.sleep.survey import Survey

        return Survey(self._vault)

    def _note_named(self, reference: str) -> str:
        from ...brain.pages.reading import locate

        return locate(self._vault, str(reference), self.agent).path

    def _notes_named(self, references: Sequence[str | Sequence[str]]) -> tuple[str, ...]:
        from ...brain.pages.reading import relative_path
        from ...brain.sleep.survey import KINDS
        from ...brain.vault.layout import is_markdown

        vault, paths = self._vault, list[str]()
        for reference in (
            str(one)
            for given in references
            for one in (given if isinstance(given, list | tuple) else [given])
        ):
            folder = relative_path(vault, reference.rstrip("/")) if "[[" not in reference else None
            if (
                folder
                and not is_markdown(folder)
                and (files := sorted(entry.path for entry in vault.store.walk(folder)))
            ):
                if not (
                    notes := [
                        path for path in files if is_markdown(path) and vault.layout.kind_of(path) in KINDS
                    ]
                ):
                    raise NotFound(f"{folder} holds no notes, memories or sources. Name another folder.")
                paths += notes
            else:
                paths.append(self._note_named(reference))
        return tuple(dict.fromkeys(paths))
