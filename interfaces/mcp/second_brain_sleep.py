"""The rest of second-brain-mcp's tools: those that rest on sleep. Whatever takes words away is a dry run by default."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ...brain.vault import para
from . import replies
from .second_brain import NoteTools
from .toolbox import Illustrated, tool

if TYPE_CHECKING:
    from ...schemas.sleep import Picture, SleepNote

_WORTH_SAVING = 50
"""Tokens. Less does not pay for the words that go with a picture."""


class SecondBrainTools(NoteTools):
    @tool("changes")
    def update_links_tool(self, note_path: str = "") -> str:
        """Refresh the links to related notes: of one note, or of all that nightclerk wrote."""
        paths = self.brain.refresh_links(note_path or None, apply=True).paths
        hint = "" if note_path else " A note that a person wrote is linked only when it is named."
        return _report(f"Updated links in {len(paths)} note(s).{hint}", paths)

    @tool("changes")
    def vault_sleep(self, dry_run: bool = True) -> str:
        """Shrink old, unused notes to summaries, keeping each original. A person's note is only proposed."""
        report = self.brain.sleep(apply=not dry_run)
        lines = [*map(_sleeper, report.notes), *filter(None, [report.notice])]
        return _report(f"{len(report.notes)} note(s).", lines, dry_run=dry_run)

    @tool("reads")
    def sleep_status(self) -> str:
        """Which notes would sleep, each with its score and why."""
        report = self.brain.sleep()
        lines = [*filter(None, [report.notice]), *map(_sleeper, [*report.notes, *report.kept])]
        return _report(f"{report.asleep} note(s) asleep; {len(report.notes)} candidate(s).", lines)

    @tool("adds")
    def extract_rules_tool(self, note_path: str = "") -> str:
        """Lift standing rules, with citations, from one note or from the most read."""
        lifted = self.brain.extract_rules(note_path or None, apply=True, page=self._page(para.RULES, "Rules"))
        lines = [
            f"RULE: {rule.text} ({rule.source}{'; asked in Review first' * (rule.action == 'ask')})"
            for rule in lifted.rules
        ]
        return _report(f"{len(lines)} new rule(s) for {lifted.page}. {lifted.notice or ''}".strip(), lines)

    @tool("reads")
    def snapshot_note_tool(self, note_path: str, tier: Literal["large", "base", "small"] = "base") -> str:
        """Render a note's summary as a PNG, and say what it costs beside the text. The note is not changed."""
        picture = self.brain.picture(note_path, tier=tier)
        place = "" if self.remote or not picture.image else f"\nSaved: {picture.image}"
        return f"Snapshot of {picture.path} at tier {tier}. {_costs(picture)}{place}"

    @tool("changes")
    def consolidate_tool(self, threshold: float = 0.85, dry_run: bool = True) -> str:
        """Merge near-duplicate notes into one that cites them all. A person's notes are only proposed."""
        merges = self.brain.consolidate(threshold=threshold, apply=not dry_run).merges
        lines = [
            f"{merge.action} {', '.join(merge.merged)} into {merge.path} (similarity {merge.similarity:.2f})"
            for merge in merges
        ]
        return _report(f"{len(merges)} cluster(s).", lines, dry_run=dry_run)

    @tool("changes")
    def prune_archive_tool(self, min_age_days: int = 365, dry_run: bool = True) -> str:
        """Delete old archived originals that no note needs, and old undo images."""
        pruned = self.brain.prune(days=min_age_days, apply=not dry_run)
        summary = (
            f"{len(pruned.originals)} original(s) and {pruned.images} undo image(s), {pruned.bytes:,} bytes."
        )
        return _report(
            f"{summary} {pruned.needed} kept for notes that need them.", pruned.originals, dry_run=dry_run
        )

    @tool("reads")
    def read_note_as_image(self, path: str) -> str | Illustrated:
        """Read a note as a picture where that costs fewer tokens, and as text where it does not."""
        picture = self.brain.picture(path)
        if picture.image is None or picture.text_tokens - (picture.image_tokens or 0) < _WORTH_SAVING:
            return f"{_costs(picture)} So here is the text.\n\n{self.read_note(picture.path)}"
        exact = f" Exact spellings: {' '.join(picture.exact)}" if picture.exact else ""
        text = replies.first_page(f"{picture.path}. {_costs(picture)}{exact}", "read_note has them all.")
        return Illustrated(text, [Path(picture.image).read_bytes()])


def _report(summary: str, lines: list[str], *, dry_run: bool = False) -> str:
    opening = f"Dry run; dry_run=false applies it. {summary}" if dry_run else summary
    return replies.first_page("\n".join([opening, *(f"- {line}" for line in lines)]), "")


def _sleeper(note: "SleepNote") -> str:
    sizes = f"{note.tokens_before} to {note.tokens_after} tokens"
    return f"{note.action} {note.path} ({note.tier}, {sizes}, score {note.score:.2f}): {note.why}"


def _costs(picture: "Picture") -> str:
    as_image = "too long for one picture" if picture.image is None else f"{picture.image_tokens} as a picture"
    return f"About {picture.text_tokens} tokens as text; {as_image}."
