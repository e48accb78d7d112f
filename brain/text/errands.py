"""Whether a short note is something to do, in English, German or Chinese. It needs only the standard library."""

import re

TASK_LABEL = re.compile(
    r"(?i)(?:\[ \]|to-?do\b[:：]?|(?:to do|task|action(?: item)?|follow[- ]up|next(?: step)?|open|aufgabe|erledigen"
    r"|待办|待辦|任务)\s*[:：])\s*"
)
_LONGEST = 120
_OBLIGED = (
    r"(?i)(?:(?:(?:we|i|someone|somebody) )?(?:still |also )?(?:need to|have to|gotta)|some(?:one"
    r"|body) (?:needs|has) to"
    r"|(?:rem\w{3,5}r|don['’]?t forget|do not forget|remind \w+) to|follow up|still to do|(?:we |i )?must still)\b"
    r"(?! (?:be|know|say|admit)\b)|(?:ich |wir )?(?:muss|müssen) (?!sagen|zugeben|man\b|nicht|kein"
    r"|doch)|.*\bnicht vergessen\b"
    r"|(?:[^，。]{0,12})(?:记得|記得|别忘了|提醒我)(?<![我还不]记得)"
)
_ERRAND = (
    r"(?i)(?:(?:buy|renew|cancel|pay|pick up|drop off|submit|send|bring|take out|call|ring|email|ask|remind|collect"
    r"|finish|prepare|hand in|sign up|apply for|reply to|rsvp|defrost|tidy|reschedule)"
    r"|(?:book|order|return|water|clean|get|fix|text|phone|file|feed|post|print|write|take|check|change)"
    r"(?= (?:the|an?|my|some|new|plants|flights?|tickets?|taxes|mum|mom|dad)\b))"
    r" (?!(?:with|w/|from|of|rise|raise|day|notes?|button|address)\b)(?!.*\b(?:is|are|was|were|has"
    r"|went|takes|costs?|fails?|works?)\b)"
    r"|(?!.*\b(?:wir|sie|will|wollen|kann|können|soll|wird|werden|zu|nicht|nie|immer"
    r"|beschlossen)\b).*\w (?:\w*(?:kaufen|rufen"
    r"|zahlen|schicken|holen|bringen|reichen)|überweisen|verlängern|kündigen|buchen|bestellen|besorgen|abgeben|gießen|putzen"
    r"|vereinbaren|beantragen|ausmachen|vorbereiten|schreiben|zurückgeben|anmelden"
    r"|machen)\b(?: (?:bis|am|vor) .*)?[.!]*$"
    r"|(?!.*[了过是不])(?:.{0,12}[天周月前日号一二三四五六午晚早点末底后])?(?:要|得|去)?(?:买|交(?![通流易])|还(?![有好没行])|取|寄|缴|续|订|浇|提交|预约|给.{1,6}(?:打电话|发|买|回))"
)
_DEADLINE = (
    r"(?i)(?!.*\b(?:baby|train|bus|flight|rain|was|moved|now)\b).*\b(?:due(?! to\b)|fällig|frist|abgabe)\b|.*截止"
    r"|(?!.*\b(?:is|was|moved|now)\b).*\bdeadline\b"
)


def is_obligation(text: str) -> bool:
    """Whether it says in so many words that something has to be done."""
    return bool(re.match(_OBLIGED, text))


def is_errand(text: str) -> bool:
    """`buy milk`, `Miete überweisen`, `report due friday`: how a person notes work without saying so."""
    return len(text) <= _LONGEST and not text.endswith(("?", "？")) and bool(re.match(_ERRAND, text))


def names_deadline(text: str) -> bool:
    return len(text) <= _LONGEST and bool(re.match(_DEADLINE, text))
