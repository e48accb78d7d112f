"""The one question in which the upgrade offers back the rules that it archived."""

import re
from collections.abc import Sequence
from functools import partial

from ...schemas.capture import Capture
from ..base.ids import short_id
from ..markdown import stem
from ..pages.cited import CitedLine, as_text
from ..vault import Vault
from ..vault.captures import inbox, stream
from ..vault.changes.draft import Draft
from ..vault.changes.retry import commit_afresh
from ..vault.questions import Choice, Question, open_questions, question_path, render_question

_KIND = "upgrade"
_TYPES = {"Rules": "rule", "Profile": "preference", "Goals": "goal"}
_BODY = (
    "These were cut from conversations by an earlier nightclerk, and some were never rules. They are now in "
    "`{archive}/Fragments/`, and no agent is given them. Tick each one that should stand, and reword it first if "
    "you like. The next night files it for the project that it was said in."
)


def offer(draft: Draft, former: Sequence[tuple[CitedLine, Capture]]) -> None:
    """Draft the question. `former` has lines of Rules, Profile or Goals, each with the fragment that it cites."""
    if not former:
        return
    choices = [
        Choice(line.statement + _suffix(fragment), _TYPES[stem(line.path)], fragment.id)
        for line, fragment in former
    ]
    question = Question(
        id="former-rules",
        kind=_KIND,
        title="Which of these former rules should stand?",
        body=_BODY.format(archive=draft.vault.layout.archive),
        choices=(*choices, Choice("No others.", "dismiss")),
        asked=draft.vault.now().date(),
    )
    draft.read(path := question_path(draft.vault.layout, question))
    draft.write(path, render_question(question))


def keep_ticked(vault: Vault) -> None:
    """Capture each ticked rule in the person's name. The question stays for the others, until it is dismissed."""
    for path, question in open_questions(vault).items():
        ticked = [choice for choice in question.choices if choice.ticked and choice.action in _TYPES.values()]
        if question.kind != _KIND or not ticked:
            continue
        for choice in ticked:
            fragment = entry.capture if (entry := stream.find(vault, choice.value)) else None
            words = re.sub(r"\\(?=[<%~!\[])", "", choice.label.removesuffix(_suffix(fragment)))
            fields = {"text": words, "type": choice.action, "key": short_id(_KIND, choice.value, words)}
            inbox.capture(vault, fields | {"project": fragment and fragment.project})
        commit_afresh(
            vault,
            partial(_remove, path, ticked),
            author=_KIND,
            reason="Take back the former rules that were ticked",
        )


def _remove(path: str, taken: Sequence[Choice], draft: Draft) -> None:
    lines = (draft.text(path) or "").splitlines(keepends=True)
    labels = tuple(f"] {choice.label} <!--" for choice in taken)
    draft.write(path, "".join(line for line in lines if not any(label in line for label in labels)))


def _suffix(fragment: Capture | None) -> str:
    return f" (in {as_text(fragment.project)})" if fragment and fragment.project else ""
