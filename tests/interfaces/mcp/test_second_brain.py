import re

import pytest

from nightclerk.brain.vault import Vault
from nightclerk.interfaces import Brain
from nightclerk.interfaces.mcp.second_brain_sleep import SecondBrainTools
from tests.support.agents import in_process, over_stdio, put, put_source
from tests.support.data import files_in

pytestmark = pytest.mark.usefixtures("keywords_only")

SIGNATURES = {
    "get_context": "",
    "new_note": "note_type title content",
    "search_notes": "query",
    "get_decisions": "project",
    "update_goals": "new_content",
    "read_note": "path",
    "sync_index": "",
    "index_stats": "",
    "vault_sleep": "dry_run",
    "sleep_status": "",
    "extract_rules_tool": "note_path",
    "save_article": "source title tags",
    "update_links_tool": "note_path",
    "extract_figures_for": "note_path",
    "search_figures": "query",
    "snapshot_note_tool": "note_path tier",
    "consolidate_tool": "threshold dry_run",
    "prune_archive_tool": "min_age_days dry_run",
    "read_note_as_image": "path",
}
PROSE = "".join(
    f"The kiln log goes on about glaze and clay, entry {word}. " for word in "abcdefghijklmnopqrstuvwxyz" * 3
)


@pytest.fixture
def theirs(tmp_path):
    """A vault as second-brain-mcp leaves it."""
    folder = tmp_path / "second-brain"
    front = "---\ntitle: {0}\ndate: 2024-01-05\ntype: {1}\nstatus: active\ntags: []\n---\n# {0}\n\n".format
    put(folder / "00-inbox/idea.md", front("Idea", "note") + "A thought.\n", days_ago=400)
    put(folder / "10-projects/plan.md", front("Plan", "project") + PROSE + "\n", days_ago=400)
    put(folder / "20-areas/coding/git.md", front("Git", "note") + "- Never force-push to the main branch.\n")
    put(folder / "40-archive/2024-02/plan.md", "An old original.\n", days_ago=800)
    put(folder / "decisions/use-duckdb.md", front("Use DuckDB", "decision") + "For the atlas project.\n")
    put(folder / "memory/goals.md", "# Goals\n\n- Finish the atlas.\n")
    put(folder / "memory/rules.md", "- [git] RULE: Sign every commit.\n")
    put(
        folder / "templates/decision-template.md",
        '---\ntitle: "{{title}}"\ndate: {{date}}\n---\n# {{title}}\n## Context\n',
    )
    return folder


@pytest.fixture
def server(theirs):
    return in_process(SecondBrainTools(Brain(theirs, agent="claude"), remote=False))


async def test_the_old_setting_finds_the_vault_and_the_19_tools_keep_their_arguments(theirs):
    before = files_in(theirs)
    async with over_stdio("--tools", "second-brain", env={"SECOND_BRAIN_PATH": str(theirs)}) as agent:
        tools = {
            tool.name: tool.input_schema["properties"] for tool in (await agent.client.list_tools()).tools
        }
        brief = await agent("get_context")

    assert {name: " ".join(arguments) for name, arguments in tools.items()} == SIGNATURES
    assert all(arguments["dry_run"]["default"] for arguments in tools.values() if "dry_run" in arguments)
    assert all(
        words in brief for words in ("Finish the atlas", "Sign every commit", "20-areas/coding/git.md")
    )
    layout = Vault.open(str(theirs)).layout
    assert (layout.notes, layout.archive, layout.templates, layout.inbox) == (
        "20-areas",
        "40-archive",
        "templates",
        "Inbox",
    )
    assert before.items() <= files_in(theirs).items()


async def test_notes_are_made_found_and_read_and_nothing_is_lost(server, theirs):
    async with server as agent:
        note = {"note_type": "adr", "title": 'Queue: "SQS"?', "content": "Zeppelins chose it."}
        assert await agent("new_note", **note) == "Created: decisions/queue-sqs.md"
        assert (
            await agent("new_note", **note | {"content": "x"})
            == "Note already exists: decisions/queue-sqs.md"
        )
        assert await agent("new_note", note_type="?", title="../会议") == "Created: 00-inbox/会议.md"

        assert re.match(
            r'Found 1 note\(s\):\n- \[Queue: "SQS"\?]\(decisions/queue-sqs.md\) \(score',
            await agent("search_notes", query="zeppelins"),
        )
        assert "## Context\n\nZeppelins" in await agent("read_note", path="decisions/queue-sqs.md")
        assert (await agent("read_note", path="nowhere.md")).startswith("Note not found: nowhere.md")
        assert "Found 2" in await agent("get_decisions")
        assert "Found 1" in await agent("get_decisions", project="Atlas")
        assert "Synced" in await agent("sync_index")
        assert "- project: 1" in await agent("index_stats")

        await agent("update_goals", new_content="- Rest.")
        assert "- Rest." in await agent("get_context")
    brain = Brain(theirs)
    brain.undo(brain.history().changes[0].id)
    assert "Finish the atlas" in (theirs / "memory/goals.md").read_text()


async def test_articles_and_figures(server, theirs, temporal, tmp_path):
    put_source(theirs / "30-resources")
    page = put(tmp_path / "kiln.md", "# Kiln\n\nFire the glaze at 1220 degrees.\n")
    async with server as agent:
        saved = await agent("save_article", source=str(page), title="Firing", tags="clay, heat")
        note = Brain(theirs).read(re.match(r"Saved: (30-resources/.+\.md) \(", saved)[1], links=False)
        assert (note.title, note.properties["tags"]) == ("Firing", ["clay", "heat"])

        assert "Figure 1, page 2" in await agent(
            "extract_figures_for", note_path="30-resources/Paper/Paper.md"
        )
        assert "No figures" in await agent("extract_figures_for", note_path="00-inbox/idea.md")
        assert "Rainfall" in await agent("search_figures", query="rainfall")
        assert len(agent.images) == 1


async def test_the_sleep_tools_take_nothing_away_unasked(server, theirs):
    async with server as agent:
        await agent("index_stats")
        before = files_in(theirs)
        for tool in ("vault_sleep", "consolidate_tool", "prune_archive_tool"):
            assert (await agent(tool)).startswith("Dry run")
        assert "0 note(s) asleep" in await agent("sleep_status")
        assert "as a picture" in await agent(
            "snapshot_note_tool", note_path="10-projects/plan.md", tier="small"
        )
        assert "A thought." in await agent("read_note_as_image", path="00-inbox/idea.md")
        assert not agent.images
        await agent("read_note_as_image", path="10-projects/plan.md")
        assert [image.mime_type for image in agent.images] == ["image/png"]
        await agent("prune_archive_tool", dry_run=False)
        assert files_in(theirs) == before

        assert "Never force-push" in await agent("extract_rules_tool", note_path="20-areas/coding/git.md")
        assert "Sign every commit" in (rules := (theirs / "memory/rules.md").read_text())
        assert "force-push" in rules
        put(theirs / "00-inbox/linked.md", '---\nlinks: ["[[00-inbox/gone|gone]]"]\n---\nWords.\n')
        assert "Updated links in 1" in await agent("update_links_tool", note_path="00-inbox/linked.md")
