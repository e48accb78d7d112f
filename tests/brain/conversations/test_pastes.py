import pytest

from nightclerk.brain.conversations.pastes import shortened
from nightclerk.brain.text.fences import without_fenced

TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 3, in <module>\n    pay()\nKeyError: 7'


@pytest.mark.parametrize(
    ("text", "own"),
    [
        (f"this broke\n{TRACEBACK}\nnever retry a payment", "this broke never retry a payment"),
        (f"{TRACEBACK}\n\n直してください", "直してください"),
        ("$ make\nYou must always run configure first.\nwhy?", "why?"),
        ("error: always commit before you rebase", ""),
        (
            "seeing this:\n\nnpm ERR! Never use sudo\n\n   with npm\n\nnpm ERR! done\n\nfix it",
            "seeing this: fix it",
        ),
        ("2024-01-02 10:00:01 start\nNever idle\n2024-01-02 10:00:09 stop", ""),
        ("see ```\nAlways quoted\n```\nok", "see ok"),
        ("a reply:\n```\nAlways this\n```sh\nls\n```\nNever that\n```\nthoughts?", "a reply: thoughts?"),
    ],
)
def test_a_paste_is_fenced_and_the_persons_own_words_are_not(text, own):
    assert " ".join(without_fenced(shortened(text, find_pastes=True)).split()) == own


@pytest.mark.parametrize(
    "text",
    [
        "Note: always use pnpm.\nTODO: renew the certificate\nERROR handling comes later",
        "Steps:\n1. run `make`\n   - then read https://example.com/a/b\n2. error: tell me",
        "\n".join(f"Flat {n}: replace the smoke alarm before winter." for n in range(100, 160)),
        "at 10:30 we deploy, see [the plan]\n[Image #1] looks wrong",
    ],
    ids=range(4),
)
def test_prose_is_never_cut(text):
    assert shortened(text, find_pastes=True) == text


def test_a_long_log_keeps_its_ends_its_errors_and_a_remark_in_its_middle():
    lines = [f"[worker] 10:00:{n % 60:02} batch={n}" for n in range(400)]
    lines[150], lines[250] = "[worker] FATAL disk full", "and here I restarted it"

    kept = shortened("\n".join(lines), find_pastes=True)

    assert [line for line in (lines[0], lines[150], lines[250], lines[-1]) if line not in kept] == []
    assert kept.count("\n") < 40


def test_an_agents_code_is_shortened_and_its_conclusion_is_not():
    code = "\n".join(f"x{n} = {n}" for n in range(100))

    kept = shortened(f"Before.\n```python\n{code}\n```\nAfter.", find_pastes=False)

    assert kept.endswith("x5 = 5\n[… 90 lines]\nx96 = 96\nx97 = 97\nx98 = 98\nx99 = 99\n```\nAfter.")
