"""The numbered PARA folders of a vault that second-brain-mcp made."""

from collections.abc import Collection

from .layout import Layout

INBOX, PROJECTS, AREAS = "00-inbox", "10-projects", "20-areas"
RESOURCES, ARCHIVE, DECISIONS = "30-resources", "40-archive", "decisions"
GOALS, RULES = "memory/goals.md", "memory/rules.md"


def is_second_brain(top_level: Collection[str]) -> bool:
    """Whether the vault has these folders. Git and S3 keep no empty ones, so any two will do."""
    return len(
        {INBOX, PROJECTS, AREAS, RESOURCES, ARCHIVE, DECISIONS, "memory"} & set(top_level)
    ) > 1 and any(name in top_level for name in (INBOX, PROJECTS, AREAS, RESOURCES, ARCHIVE))


def adopt(layout: Layout, top_level: Collection[str]) -> Layout:
    """Use the PARA folders, if the vault has them.

    New notes, documents and originals join the old ones. `00-inbox` is not our inbox, which gets emptied.
    """
    if not is_second_brain(top_level):
        return layout
    return layout._replace(notes=AREAS, sources=RESOURCES, archive=ARCHIVE)
