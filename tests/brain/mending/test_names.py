"""Renaming and merging notes."""

import re

import pytest

from nightclerk.brain.vault.captures import inbox
from nightclerk.schemas.errors import BadInput, Conflict
from tests.brain.mending.conftest import BILLING
from tests.support.nights import current, run_night

LINKING = """\ufeff---
up: "[[{bare}]]"
also: ['[[{quoted}#Part]]']
---
[[{bare}]] and [[{bare}|alias]], ![[{bare}#^b1]], [[{path}#Part|p]], [[{bare}.md]]
`[[Old]]` [[Older]] [t]({url}.md#Part "title") [u](<{path}.md>) [v][ref] [^1]

| a | [[{bare}\\|x]] |
| - | - |

```
[[Old]]
```

[ref]: {url}.md
[^1]: [[{bare}]]
""".replace("\n", "\r\n")
CANVAS = '{{"nodes":[\n\t{{"type":"file","file":"{path}.md"}},\n\t{{"text":"See [[{bare}]]\\n"}}]}}'
OLD = {"bare": "Old", "quoted": "Old", "path": "Work/Old", "url": "Work/Old"}
NEW = {"bare": "Jo's new", "quoted": "Jo''s new", "path": "Life/A/Jo's new", "url": "Life/A/Jo's%20new"}


def test_a_rename_mends_every_kind_of_link_and_no_other_byte(brain, folder, write, pages):
    write("Work/Old.md", "## Part\n![](pics/a.png) [[Old#Part]] [[#Part]] ^b1\n")
    write("Work/pics/a.png", ""), write("Older.md", "")
    (folder / "Index.md").write_bytes(LINKING.format(**OLD).encode())
    write("Board.canvas", CANVAS.format(**OLD))
    before = pages()

    written = brain.rename("Old", "Life/A/Jo's new.md")

    assert (folder / "Index.md").read_bytes().decode() == LINKING.format(**NEW)
    assert (folder / "Board.canvas").read_text() == CANVAS.format(**NEW)
    assert "[[Jo's new#Part]] [[#Part]]" in (folder / written.path).read_text()
    assert brain.lint(rules=["broken-link", "broken-anchor"]).findings == []
    assert brain.fate("Work/Old.md").successor == written.path
    brain.undo(written.change)
    assert pages() == before


def test_links_to_another_note_of_either_name_keep_their_meaning(brain, write):
    write("A/Plan.md", "a\n"), write("B/Plan.md", "b\n"), write("Deep/er/Goal.md", "c\n")
    other = write("B/Index.md", "[[Plan]] [[Goal]] [[A/Plan]]\n")
    brain.rename("A/Plan.md", "Goal")
    assert other.read_text() == "[[Plan]] [[Deep/er/Goal]] [[A/Goal]]\n"


def test_a_note_of_ours_takes_its_title_and_its_map_along(brain, vault, filed):
    filed("Invoices go out on Fridays.")

    brain.rename(BILLING, "Notes/Office/Invoices.md")

    assert "\n# Invoices\n" in vault.text("Notes/Office/Invoices.md")
    assert "Notes/Office/Invoices.md" in brain.context().text
    assert run_night(vault).captures == []
    assert inbox.waiting(vault) == []


@pytest.mark.parametrize("new", ["taken.md", "A#b", "Stream/x.md", "../x.md", "State/Rules.md", " "])
def test_a_name_that_cannot_be_had_changes_nothing(brain, write, pages, new):
    write("Old.md", "a\n"), write("Taken.md", "b\n")
    before = pages()
    with pytest.raises((BadInput, Conflict)):
        brain.rename("Old.md", new)
    assert pages() == before


def test_a_merge_loses_no_word_and_keeps_the_old_name(brain, write, pages):
    old = "---\ntags: [rye]\noven: gas\nmill: {town: Ely}\naliases: [Loaf]\n---\n"
    old += "Soak it.[^1] ^b1\n\n## Crust\nSteam.\n\n[^1]: Overnight is best\n"
    write("Bread.md", old)
    kept = write("Baking.md", "---\ntags: [home]\noven: wood\n---\nKnead.[^1]\n\n[^1]: Ten minutes\n")
    index = write("Index.md", "[[Bread#Crust]] ![[Bread#^b1]]\n")
    before = pages()

    written = brain.merge("Bread", "Baking")

    assert set(re.findall(r"\w+", old)) <= set(re.findall(r"\w+", kept.read_text()))
    assert "[^1-2]: Overnight" in kept.read_text()
    assert brain.read("Baking").properties["aliases"] == ["Loaf", "Bread"]
    assert index.read_text() == "[[Baking#Crust]] ![[Baking#^b1]]\n"
    brain.undo(written.change)
    assert pages() == before


def test_two_notes_of_ours_become_one_list(brain, vault, filed):
    filed("Invoices go out on Fridays.")
    filed("Bills are paid by transfer.", note="Notes/Money/Bills.md")

    brain.merge("Bills", "Billing")

    assert current(vault, BILLING) == ["Invoices go out on Fridays.", "Bills are paid by transfer."]
    assert re.findall(r"(?m)^#+ .*", vault.text(BILLING)) == ["# Billing", "## Facts"]


def test_a_persons_note_gains_none_of_our_properties_in_a_merge(brain, filed, write):
    filed("The limit is 40 a minute.")
    write("Money.md", "Mine.\n")
    brain.merge("Billing", "Money")
    assert brain.read("Money").properties == {"aliases": ["Billing"]}
