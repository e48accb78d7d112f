"""What somebody said, with every character that they typed."""

import re

from markupsafe import Markup, escape

from ....brain.text.fences import split_fenced
from ....schemas.capture import Capture
from ...views import Views

_STYLED = re.compile(r"(?m)(`[^`\n]{1,500}`)|(?<!\S)(\*\*[^*\n]{1,300}\*\*)|^(#{1,6} .+)")
_TURN = Markup('<div class="turn {0}"><b>{1}</b><div class="typed" dir="auto">{2}</div></div>')


def as_typed(text: str) -> Markup:
    """Markdown's marks set the type, as in an editor, and stay in the text."""
    return Markup("").join(
        Markup('<code class="fenced">{}</code>').format(stretch) if is_code else _styled(stretch)
        for stretch, is_code in split_fenced(text)
    )


def capture_html(views: Views, capture: Capture) -> Markup:
    if capture.conversation is None:
        return Markup('<div class="typed" dir="auto">{}</div>').format(as_typed(capture.text))
    turns, edited = views.exchange(capture)
    shown = [_TURN.format(speaker, speaker.capitalize(), as_typed(text)) for speaker, text in turns]
    if len(turns) > 3 and all(turn.speaker == "agent" for turn in turns[1:]):
        steps = Markup('<details class="steps"><summary>On the way: {} messages</summary>{}</details>')
        shown[1:-1] = [steps.format(len(shown) - 2, Markup("").join(shown[1:-1]))]
    if edited:
        shown.append(Markup('<p class="about">Edited {}</p>').format(", ".join(edited)))
    return Markup("").join(shown)


def _styled(prose: str) -> Markup:
    tags = (None, "code", "strong", "strong")
    return Markup("").join(
        Markup("<{0}>{1}</{0}>").format(tag, piece) if (tag := tags[at % 4]) else escape(piece)
        for at, piece in enumerate(_STYLED.split(prose))
        if piece
    )
