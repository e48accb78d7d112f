from urllib.parse import quote, unquote

import pytest

from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.usage import load_usage
from nightclerk.interfaces import Brain
from tests.interfaces.web.serving import served, words
from tests.support.data import awkward_vault, files_in


@pytest.fixture
def shown(site, folder):
    def shown(text, **query):
        (folder / "Notes/Sample.md").write_text(text, encoding="utf-8")
        return site.page("/note/Notes/Sample.md", **query).xpath("//article")[0]

    return shown


def test_a_citation_shows_its_words_and_leads_to_them(morning, filed):
    page = morning.page("/note/Projects/deploys/Rules.md")
    [citation] = page.xpath("//article//*[@class='cite']")
    assert words(citation, ".//q") == "Never deploy on a Friday after 15:00."
    assert words(citation, ".//small").startswith("scout · deploys")
    assert list(load_usage(filed).reads) == ["Projects/deploys/Rules.md"]

    source = morning.page(citation.xpath("a/@href")[0])
    assert words(source, "//*[@id='here']").endswith("Never deploy on a Friday after 15:00.")


def test_a_note_has_backlinks_history_and_a_way_into_obsidian(site, brain, folder):
    change = brain.write("Notes/Tea & cake.md", "Tea is at four.\n", reason="Note the hour").change
    brain.write("Notes/Habits.md", "First this.\n\nThen [[Tea & cake]].\n")
    page = site.page("/note/Tea & cake")
    [obsidian] = page.xpath("//a[.='Open in Obsidian']/@href")
    assert unquote(obsidian) == f"obsidian://open?path={folder}/Notes/Tea & cake.md"
    assert "&" not in obsidian
    assert page.xpath("//aside//a[.='Note the hour']/@href") == [f"/change/{change}"]
    linking = site.page(page.xpath("//aside//a[.='Habits']/@href")[0])
    assert words(linking, "//*[@id='here']") == "Then Tea & cake."


def test_obsidians_markdown_is_rendered(shown, folder):
    (folder / "Notes/Other.md").write_text("## Hours\n\nNine to five.\n")
    (folder / "shot one.png").write_bytes(b"")
    note = shown(
        "- [ ] open\n- [x] closed ^done\n\n> [!warning] Careful\n> inside\n\n"
        "==bright== `[[code]]` [[Absent]] [[Other#Hours]] [other](Other.md) https://example.org/a. <!-- aside -->\n\n"
        "![[shot one.png|200]] ![](../shot%20one.png)\n\n| a |\n|--:|\n| [[Other\\|label]] |\n",
        at="^done",
    )
    assert [item.get("class") for item in note.xpath(".//li")] == ["task", "task done marked"]
    assert words(note, ".//li") == "open Edit ✓closed Edit"
    assert words(note, ".//*[@data-callout='warning']/*[@class='callout-title']") == "Careful"
    assert [words(note, f".//{tag}") for tag in ("mark", "code", "q")] == [
        "bright",
        "[[code]]",
        "Nine to five.",
    ]
    assert words(note, ".//*[@class='broken']") == "Absent"
    assert "aside" not in words(note)
    assert note.xpath(".//a[not(@class='mend')]/@href") == [
        "/note/Notes/Other.md?at=Hours#here",
        "/note/Notes/Other.md",
        "https://example.org/a",
        "/note/Notes/Other.md",
    ]
    assert note.xpath(".//img/@src") == ["/file/shot%20one.png"] * 2
    assert words(note, ".//td[@class='right']") == "label"
    assert not note.xpath(".//*[@style]")


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>\n\n<img src=x onerror=alert(1)> <svg onload=alert(1)>",
        "[a](javascript:alert(1)) [b](JaVaScRiPt&#58;alert(1)) <javascript:alert(1)> [c](obsidian://new?name=x)",
        "![a](https://example.org/a.png) ![b](//example.org/b.png) ![c](data:image/png;base64,AAAA) ![[a.svg]]",
        '[[Sample|<img src=x>]] [[" onclick="x]] [[Sample#<script>]] ==<img src=x>== $<img src=x>$',
        '<!-- <img src=x> --> %%<img src=x>%% ![" onerror="x](y) https://example.org/"onclick="x',
        '<small><img src=x></small>\n\n> [!note] <img src=x>\n\n```"><img src=x>\n<img src=x>\n```',
    ],
)
def test_text_stays_text(shown, folder, text):
    (folder / "a.svg").write_text("<svg/>")
    note = shown(text)
    assert not note.xpath(".//script | .//img | .//svg | .//@*[starts-with(name(), 'on')]")
    assert all(
        href.startswith(("/note/", "/file/", "https://example.org/")) for href in note.xpath(".//@href")
    )
    assert words(note)


def test_a_long_note_comes_in_parts_and_a_passage_is_found_in_its_part(site, folder):
    (folder / "Long.md").write_text("".join(f"Paragraph {n}. {'word ' * 200}\n\n" for n in range(200)))
    first = site.page("/note/Long.md")
    second = site.page(first.xpath("//a[@rel='next']/@href")[0])
    numbers = [words(found).split(".")[0] for page in (first, second) for found in page.xpath("//article/p")]
    assert numbers == [f"Paragraph {n}" for n in range(200)]
    assert not second.xpath("//a[@rel='next']")
    assert words(site.page("/note/Long.md", lines="381"), "//*[@id='here']").startswith("Paragraph 190.")


def test_a_mistaken_address_says_what_is_wrong(site):
    assert "Did you mean State/Goals.md" in words(site.page("/note/Gaols", 404))
    assert "lines" in words(site.page("/note/State/Goals.md", 400, lines="x"), "//code")
    assert "whole number" in words(site.page("/history", 400, page="-1"))
    assert "There is no change" in words(site.page("/change/none", 404))


def test_every_awkward_note_opens_and_none_is_changed(tmp_path):
    folder, _ = awkward_vault(tmp_path)
    Brain(folder).init()
    before, vault = files_in(folder), Vault.open(str(folder))
    notes = [entry.path for entry in vault.store.walk() if entry.path.endswith(".md")]
    with served(vault) as site:
        answers = {path: site.client.get(f"/note/{quote(path)}") for path in notes}
    failed = {path for path, answer in answers.items() if answer.status_code != 200}
    assert len(notes) > 40 and all("is not text" in answers[path].text for path in failed), failed
    assert files_in(folder) == before


def test_a_vault_on_s3_has_every_page(s3_vault):
    Brain(s3_vault).write("Notes/Tea.md", "Tea is at four. ![[cup.png]]\n")
    s3_vault.store.create("cup.png", b"a picture")
    with served(s3_vault) as site:
        for route in (
            "/",
            "/review",
            "/health",
            "/capture",
            "/figures",
            "/history",
            "/browse",
            "/folder/",
            "/brief",
            "/agenda",
            "/timeline",
            "/nights",
        ):
            site.page(route)
        assert "Tea is at four" in words(site.page("/search", q="tea"), "//*[@class='hits']")
        note = site.page("/note/Notes/Tea.md")
        assert site.client.get(note.xpath("//article//img/@src")[0]).content == b"a picture"
        assert "Obsidian" not in words(note)
        assert "That note" not in words(site.submit("/rename/Notes/Tea.md", new="Cake"))
        assert "That note has moved" in words(site.page("/note/Notes/Tea.md"))
        site.submit("/drop", files={"file": ("a.txt", b"Some words.")})
    assert s3_vault.store.read("Drop/a.txt") == b"Some words."


def test_formulas_footnotes_embeds_and_comments_read_as_in_obsidian(shown, folder):
    for name in ("a.pdf", "a.png"):
        (folder / name).write_bytes(b"")
    (folder / "Other.md").write_text("Embedded words. ![[Other]]\n")
    note = shown(
        "$2*a*b$ for $5 or $6.[^1]\n$$\nx\n- 3x\n=\n$$\n\n- [/] half\n\n%% one\n\nsecond %%\n\n"
        "[[a.pdf#page=4]] ![[a.png|120]]\n\n![[Other]]\n\n[^1]: Smith2020\n"
    )
    assert [words(found) for found in note.xpath(".//math")] == ["2∗a∗b", "x−3x="]
    assert note.xpath(".//*[@role='checkbox']/@aria-checked") == ["mixed"]
    assert "second" not in words(note)
    assert "/file/a.pdf#page=4" in note.xpath(".//@href")
    assert note.xpath(".//img/@width") == ["120"]
    assert words(note).count("Embedded words.") == 1
    assert "Smith2020" in words(note, ".//*[@class='footnotes']")


def test_nested_properties_keep_their_keys(shown):
    assert words(shown("---\nby:\n  name: A\n---\nText.\n"), "//dd//dt") == "name"


def test_html_that_only_sets_type_is_drawn(shown):
    note = shown('H<sub>2</sub>O, <kbd>Esc</kbd>, <u>*both*</u> and <u onclick="x">this</u>')
    assert [words(note, f".//{tag}") for tag in ("sub", "kbd", "u")] == ["2", "Esc", "both"]
