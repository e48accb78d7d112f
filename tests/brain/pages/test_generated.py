import shutil
import textwrap

import pytest

from nightclerk.brain.pages import generated, sleep_questions
from nightclerk.brain.vault.captures import inbox
from nightclerk.brain.vault.changes.draft import Draft
from nightclerk.brain.vault.questions import Choice

PATH = "Maps/Farm.md"
LINES = [
    "- [[Notes/Gate|Gate]]: the *orchard* gate, its hinges and when they are oiled",
    "- [[Notes/Well|Well]]",
]
TYPED = "Ask about the hedge."


def rewrite(vault, lines):
    generated.write_pages(draft := Draft(vault), {PATH: lines and generated.page("Farm", lines, type="map")})
    draft.commit(author="night", reason="Rewrite")


def captured(vault):
    return [item.capture.text for item in inbox.waiting(vault)]


def reformatted(text):
    wrapped = "\n".join(textwrap.fill(line, 40) if line[:2] == "- " else line for line in text.split("\n"))
    return (
        wrapped.replace("*orchard*", "_orchard_").replace("\n- ", "\n* ").replace("type:", "seen: 3\ntype:")
    )


@pytest.mark.parametrize("typed", [[], [TYPED]])
def test_only_typed_words_are_captured_from_a_reformatted_page(vault, write, typed):
    rewrite(vault, LINES)
    write(PATH, reformatted(vault.text(PATH)) + "".join(typed))
    rewrite(vault, LINES[1:])

    assert captured(vault) == typed
    assert "seen: 3\n" in vault.text(PATH)


def test_without_the_log_an_edited_page_is_kept_whole_and_makes_no_capture(vault, folder, write):
    rewrite(vault, LINES)
    write(PATH, vault.text(PATH) + TYPED)
    shutil.rmtree(folder / ".nightclerk")
    rewrite(vault, LINES[1:])

    assert captured(vault) == []
    assert TYPED in next((folder / "Review").iterdir()).read_text()


def test_a_persons_own_file_is_neither_replaced_nor_removed(vault, write):
    write(PATH, TYPED)
    rewrite(vault, LINES)
    rewrite(vault, None)

    assert vault.text(PATH) == TYPED
    assert LINES[1] in vault.text("Maps/Farm (nightclerk).md")


def test_words_typed_into_a_question_are_captured_and_a_tick_is_not(vault, write):
    sleep_questions.ask(vault, "q", "Oil the gate?", "It creaks.", [Choice("Yes", "oil", "gate")])
    [path] = sleep_questions.waiting(vault)
    write(path, vault.text(path).replace("[ ]", "[x]").replace("It creaks.", f"It creaks.\n{TYPED}"))
    sleep_questions.withdraw(Draft(vault), "oil", "gate")

    assert captured(vault) == [TYPED]
