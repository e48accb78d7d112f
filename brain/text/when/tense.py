"""Whether the clause around a date tells of something that has happened, in English or German."""

import re

_PAST = (
    r"was|were|had|did|went|met|saw|got|ran|ate|came|took|gave|made|paid|sent|bought|spent|slept|spoke|told|said|left"
    r"|felt|found|lost|won|broke|began|wrote|drove|flew|fell|sold|born|done|been|(?!\w*eed\b)[a-z]{3,}ed"
    r"|war(?:en)?|hatten?|ging|kam|gab|wurden?|(?:an|ab|auf|aus|ein|mit)?ge(?!gen|h|ben|samt|sund|rät|biet|burt)[a-zäöüß]{3,}(?:t|en)"
    r"|bezahlt|besucht|erledigt|telefoniert"
)
_NOT_PAST = (
    r"is|are|will|going|\w+['’](?:ll|re|m)|(?:s?he|it)['’]s|due|needs?|must|should|comes?|coming"
    r"|expires?|starts?|have to|gets? [a-z]+"
    r"|scheduled|planned|expected|booked|closed|rescheduled|postponed|invited|todo|remind|remember|[a-z]{3,}ing"
    r"|ist|sind|wird|muss|soll|kommt|fällig|geplant|gebucht|geschlossen|verschoben"
)
_VERB = re.compile(rf"\b(?:(?i:{_NOT_PAST})|(?P<past>{_PAST}))\b")
_AHEAD = re.compile(
    r"(?i)\b(?:to|for|by|until|till?|before|auf|für|bis|ab|from|starting)(?: the| den| zum)? $"
)
_CLAUSE_END = re.compile(r"[,;!?\n]|(?<!\d)\. | - ")


def tells_of_the_past(clause: str) -> bool:
    return any(verb["past"] for verb in _VERB.finditer(clause[:1].lower() + clause[1:]))


def is_past(text: str, start: int, end: int) -> bool:
    """By the verb that is nearest before the date, or else after it."""
    before = _CLAUSE_END.split(text[max(0, start - 150) : start])[-1]
    if _AHEAD.search(before):
        return False
    after = _CLAUSE_END.split(text[end : end + 80])[0]
    # Inside a sentence, a capital marks a name or a German noun.
    verbs = [*_VERB.finditer(before[:1].lower() + before[1:])][-1:] or [*_VERB.finditer(after)][:1]
    return any(verb["past"] for verb in verbs)
