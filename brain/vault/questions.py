"""Questions in Review: one a file, answered by ticking a box."""

import json
import re
from datetime import date
from itertools import count
from typing import NamedTuple

from ..text.encoding import unix_lines
from ..text.front_matter import split_front_matter
from .captures.capture_file import flat_properties
from .layout import Layout
from .vault import Vault

_BOX = re.compile(r"(?m)^([-*+] \[).(\] .* <!--\[.*\]-->)")


class Choice(NamedTuple):
    label: str
    action: str
    """What the next pass does if this is ticked. "dismiss" only removes the question."""
    value: str = ""
    ticked: bool = False


class Question(NamedTuple):
    id: str
    kind: str
    """Who asked: "filing", "undo", "sleep" and so on."""
    title: str
    body: str
    choices: tuple[Choice, ...]
    asked: date
    captures: tuple[str, ...] = ()

    @property
    def answer(self) -> Choice | None:
        """The ticked choice. None unless exactly one box is ticked."""
        ticked = [choice for choice in self.choices if choice.ticked]
        return ticked[0] if len(ticked) == 1 else None


def question_path(layout: Layout, question: Question) -> str:
    name = " ".join(re.sub(r"[^\w ,'-]", " ", question.title).split())[:50].strip()
    return f"{layout.review}/{name} ({question.id}).md"


def quoted(text: str) -> str:
    """Someone's words for a question's body. Inside a quote, no line of theirs can pass for a choice."""
    return "\n".join(f"> {line}".rstrip() for line in unix_lines(text).split("\n"))


def render_question(question: Question) -> str:
    lines = ["---", f"id: {question.id}", "type: question", f"kind: {question.kind}"]
    lines += [f"created: {question.asked.isoformat()}", f"captures: {json.dumps(question.captures)}", "---"]
    lines += [f"# {' '.join(question.title.split())}", "", question.body.strip(), ""]
    for choice in question.choices:
        hidden = json.dumps([choice.action, choice.value]).replace("<", "\\u003c").replace("--", "-\\u002d")
        lines.append(f"- [{'x' if choice.ticked else ' '}] {' '.join(choice.label.split())} <!--{hidden}-->")
    return "\n".join(lines) + "\n"


def parse_question(text: str) -> Question | None:
    """Read a question from its page. None for any other file in Review, such as a rescued edit."""
    header, rest = split_front_matter(unix_lines(text))
    fields = flat_properties(header)
    if fields.get("type") != "question" or "id" not in fields:
        return None
    title, _, rest = rest.lstrip("\n").partition("\n")
    pattern = r"(?m)^[-*+] \[(.)\] (.*) <!--(\[.*\])-->.*$"
    try:
        found = [(box, label, json.loads(hidden)) for box, label, hidden in re.findall(pattern, rest)]
        choices = tuple(Choice(label, action, value, box != " ") for box, label, (action, value) in found)
        asked = date.fromisoformat(fields.get("created", "")[:10])
    except (ValueError, TypeError):
        return None
    captures = tuple(re.findall(r"[a-z0-9][a-z0-9-]*", str(fields.get("captures", ""))))
    body = re.sub(pattern, "", rest).strip()
    return Question(fields["id"], fields.get("kind", ""), title.lstrip("# "), body, choices, asked, captures)


def with_tick(text: str, choice: int | None) -> str:
    """A question's page with only this box ticked, counting from 1."""
    boxes = count(1)
    return _BOX.sub(lambda box: f"{box[1]}{'x' if next(boxes) == choice else ' '}{box[2]}", text)


def open_questions(vault: Vault) -> dict[str, Question]:
    """The questions in Review by path, oldest first."""
    paths = sorted(
        entry.path for entry in vault.store.walk(vault.layout.review) if entry.path.endswith(".md")
    )
    found = {path: question for path in paths if (question := parse_question(vault.text(path) or ""))}
    return dict(sorted(found.items(), key=lambda item: item[1].asked))
