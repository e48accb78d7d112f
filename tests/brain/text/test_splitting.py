"""The one sentence splitter, link pattern, front-matter splitter and fence tracker."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from nightclerk.brain.text.fences import fence, mark_fenced, split_fenced, without_fenced
from nightclerk.brain.text.front_matter import front_matter, split_front_matter
from nightclerk.brain.text.links import links_as_words, without_citations, without_wikilinks
from nightclerk.brain.text.sentences import sentences, split_sentences


@pytest.mark.parametrize(
    "marked",
    [
        "We use pnpm. ¦npm is banned.",
        "Ask Dr. Patel about Fig. 3 today. ¦It is late.",
        "ok that works. ¦don't touch the tests! ¦why? ¦no idea",
        "No. ¦Use the other one, i.e. port No. 5.",
        "It opens at 9 a.m. on weekdays, holidays etc. and closes late.",
        '"Why?" he asked. ¦Wait... then go.',
        "1. Run `make. Test` first. ¦See [[A. Note. Here]] and [v2. Notes](a.md).",
        "我们用 pnpm。¦真的吗？！¦他说：“不要用 npm。”¦好的?¦走吧",
        "「明日行く。」と彼は言った。¦本当ですか？¦（はい。）¦以上",
        "यह पहला है। ¦यह दूसरा है।",
        "One line\n¦and another",
    ],
)
def test_sentences_end_where_a_reader_would_end_them(marked):
    assert sentences(marked.replace("¦", "")) == [part.strip() for part in marked.split("¦")]


@settings(derandomize=True, max_examples=60)
@given(
    st.lists(st.sampled_from(["a", "B", ". ", "。", "」", "\n", "\r\n", "```", "---", "[[", "]]", "> "])).map(
        "".join
    )
)
def test_no_splitter_loses_a_character(text):
    assert "".join(split_sentences(text)) == text
    assert "".join(split_front_matter(text)) == text
    assert "".join(stretch for stretch, _ in split_fenced(text)) == text


@pytest.mark.parametrize(
    "text",
    [
        "a\n```py\nb\n```\nc",
        "````\n```\nb\n```\n````\nc",
        "~~~\n```\n~~~\nc",
        "```not a fence``` here\nc",
        "```\nb\n```py\nstill code",
        "> ```\n> b\nc",
        "- ```sh\n  b\n  ```\n- c",
        "- ~~~ never closed\n- c",
        "```\n> ```\nb\n```\nc",
    ],
)
def test_fences_are_where_commonmark_finds_them(text):
    fences = [token.map for token in MarkdownIt().parse(text) if token.type == "fence"]
    found = [number for number, (_, is_code) in enumerate(mark_fenced(text.split("\n"))) if is_code]
    assert found == [number for span in fences for number in range(*span)]


def test_fenced_text_cannot_close_its_fence():
    assert without_fenced(f"mine\n{fence('```' + chr(10) + 'pasted')}\nmine too").split() == [
        "mine",
        "mine",
        "too",
    ]


@pytest.mark.parametrize(
    ("head", "yaml"),
    [
        ("---\na: 1\n---\n", "a: 1\n"),
        ("\ufeff--- \r\na: 1\r\n---\r\n", "a: 1\r\n"),
        ("---\n---\n", ""),
        ("", ""),
    ],
)
def test_front_matter_is_found_however_it_was_saved(head, yaml):
    text = f"{head}Body\n---\nmore"
    assert split_front_matter(text) == (head, "Body\n---\nmore")
    assert front_matter(text) == yaml


def test_a_rule_that_is_never_closed_opens_no_front_matter():
    assert split_front_matter("---\nBody\n----\n") == ("", "---\nBody\n----\n")


def test_links_are_removed_or_read_as_words():
    line = "See [[Plan|the C# plan]], [[Paper#Method]] and [it](a_(1).md). [[Stream/day#^k7f3|4 Mar]]"
    assert links_as_words(without_citations(line)) == "See the C# plan, Paper > Method and it."
    assert without_wikilinks(line, "#") == "See [[Plan|the C# plan]], and [it](a_(1).md)."
