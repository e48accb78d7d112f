"""Find the secrets that a label gives away: `DB_PASS=…`, `"token": "…"`, `--password …`, "the API key is …".

A label is followed as often by code or by talk as by a secret, so the value is judged too. The less the syntax
says, the more the value must look like a secret.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .stop_words import STOP_WORDS

Span = tuple[int, int]

_PASSWORDS = (
    "password", "passwort", "passwd", "passphrase", "passcode", "pass", "pwd", "pw", "psk", "storepass", "keypass",
    "kennwort", "wachtwoord", "lösenord", "hasło", "heslo", "şifre", "contraseña", "senha", "mot de passe",
    "пароль", "паролем", "密码", "密碼", "パスワード", "비밀번호",
)  # fmt: skip
_KEYS = (
    "secret", "token", "key", "credential", "creds", "login", "auth", "cookie", "pin",
    "токен", "ключ", "секрет", "密钥", "金鑰", "キー",
)  # fmt: skip
_LABEL = "|".join(_PASSWORDS + _KEYS)
_AMBIGUOUS = ("pass", "pwd", "pw", "psk", "pin", "auth", "key", "login", "cookie", "ключ", "キー")
"""Each has other meanings, and is found inside other words."""

_MARKS = r"[\\\"'`*\]]{0,4}"
_TAIL = r"(?:s\b|\d|[_-][A-Za-z0-9]{1,20}|[A-Z][a-z]{1,20}){0,4}+"
_ASSIGNED = (
    rf"{_MARKS}(?: ?\([^()\n]{{1,40}}\){_MARKS})?"
    r"(?:\"?,?\s{1,40}\"?value\"? ?[:=]|: ?(?:str|string|String) ="
    r"|[ \t]{0,40}(?:[:?]?=>?(?!=)|::(?= )|[:：]|\|(?= )|->|[→—–]|- )|>)"
    r"(?:\*\*|__)?[ \t]{0,40}"
)
_NEXT_LINE = r"(?:[|>]-?)?(?:\s{1,40}```[a-z]{0,10}(?=\s))?\s{1,40}"
_SAID = (
    rf"{_MARKS}(?:(?: [^\s]{{0,40}}[^\s.!?;:=]){{0,7}}?"
    r"(?:(?: (?:is|was|are|to|be|as|ist|lautet|est|es|é|è|[—–])|['’]s)"
    r"(?: (?:now|still|just|currently))?:?|:| =)(?:\*\*)? "
    r"| ?(?:[是为為は]|[는은]) ?[:：]? ?)"
)
_WHOSE = (
    r"(?:[а-яё]{0,2} (?:от|для|к|на|бота)(?: [^\s:]{1,40}){0,3}?| for(?: [^\s:]{1,40}){1,3}?) (?=[!-~]*\d)"
)
"""Russian has no "is", and a hurried writer leaves it out: "the key for staging …"."""
_VALUE = (
    r"(?:\*\*|[bfr](?=[\"']))?(?:(?P<quote>``|\\{0,3}[\"'`])(?P<quoted>[^\n]{1,2000}?)(?P=quote)"
    r"|[“‘「](?P<curly>[^\n”’」]{1,200})[”’」]|[\"'`]?(?P<bare>(?:(?!\\[nr\"]|</|[;&,]\w{1,30}=)[!#-&(-_a-~À-ɏ]){1,2000}))"
)
_NAME_AND_PASSWORD = r"(?:\*\*)?(?: (?:are|is|with|as)|:)(?:\*\*)? [\w.@+-]{2,60} / ([!-~]{5,100}[^\s.,;)])"
_NOT_THE_SECRET = r"(?i).*(?:id|hash|name|file|path|dir|ur[il]|arn|ref|type|length|label|prefix|stdin|env)s?"
_OF_A_SECRET = (
    r"(?i)(?:api|апи|app|secret|access|private|auth|licen[sc]e|encryption|signing|master|db|ssh)[ _-]?$"
)
_OPEN_KEY = (
    r"(?:public|publishable|pub|primary|foreign|cache|sort|partition|idempotency|host|page|object|s3)[ _-]?$"
)
_PLACEHOLDER = (
    r"(?i)\$(?:[{(].*|(?-i:[A-Z_]+\d?|[a-z_]+)(?::\w+)?|\d)|[<{\[].*[>}\]].?|[<{\[][a-z{ _.-]*|%\(?\w+[%)]?s?|\W+"
    r"|.*(?:\[masked|\*\*\*|\.\.\.|…|\$\{|\{\{).*|(?:\w{1,8}[_-]){0,3}x{3,}|(?:\w+[_-])?your[_ -].*|.*[_-]here"
    r"|(?:my|the)?[_-]?(?:pass(?:word|wd)?|pwd|secret|token)|redacted"
)
_CODE = (
    r"[A-Za-z_][\w.:?]*(?:[(\[<](?:[A-Za-z_\"'(\[ .,|]*|.*[)\]>]))|[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]+)+!?"
    r"|(?:~|\.{0,2})(?:/[\w.@-]{1,24})+/?|[\w.-]{1,24}(?:/[\w.-]{1,24})*\.[a-z]{2,4}(?::\d+)?|\w+://.*|arn:.*|--?[a-z-]+"
    r"|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[\w.+-]+@[a-z0-9-]+(?:\.[a-z]{2,})+"
    r"|\d{4}-\d\d-\d\d\S*|v?\d+(?:\.\d+)+|\d{1,3}(?:[-+][a-z]+|[a-z]{1,5})"
    r"|(?i:(?:sha|aes|rsa|md|base|utf|argon|pbkdf|oauth|u?int|wpa|ed|hs|rs|x)-?\d+(?:id|array)?(?:-[a-z]+)*|1password)"
)
_TALK = (
    r"(?i)[a-z]+ed|str(?:ing)?|text|bytes|bool(?:ean)?|number|true|false|none|null|undefined|optional|empty|blank"
    r"|unknown|wrong|invalid|incorrect|missing|hidden|reset|default|unset|.*password.*|bitwarden|keychain|keepass|lastpass"
)
_DESCRIBES = (
    r"(?i)[a-z-]*(?:ing|ive|ble|al|ous|ful|less|[ae]nt|[ao]ry|ic|ten"
    r"|where|safe|text|correct|complex|secure|private)!?"
)
"""What may end "the password is …" without being it."""
_SPEAKABLE = r"(?i)(?:[^aeiouy\d]{0,4}[aeiouy]{1,3}+){1,8}[^aeiouy\d]{0,4}"
_RUN = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_MIXED = r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[\w+/=-]{24,}"
"""Unlike a hash or an id, which has one case."""
_AFTER_A_USER = (
    r"(?:\s(?:-[uU]|--user(?:name)?)[ =][\"']?[\w.@\\-]{1,60}(?:[:%]|[\"']?(?: \S{1,80}){0,4}? -[pP] )"
    r"|\s-D \S{1,200}(?: \S{1,80}){0,4}? -w |\b[Uu]ser(?:name)? \S{1,60} pass )[\"']?([^\s\"'`]{6,200})"
)
_VARIABLE = r"\b([A-Z][A-Z0-9_]{2,60})=[\"']?([\w+/=-]{24,2000})(?![^\s\"'`;,])"
_PHRASE = (
    r"(?i:passphrase|(?:seed|recovery) phrase|mnemonic)(?:\*\*)?(?::| is:?)(?:\*\*)?\s{1,4}[\"'`]?"
    r"((?:[a-z]{3,12} ){3,23}[a-z]{3,12})(?![^\n.,\"'`])"
)


def labelled_secrets(text: str, lowered: str) -> Iterator[Span]:
    if not any(label in lowered for label in _PASSWORDS + _KEYS):
        return
    done = 0
    for word in re.finditer(_LABEL, lowered):
        label = _label_at(text, word[0], *word.span()) if word.start() >= done else None
        if label and (spans := list(_secrets_of(text, label, word.start()))):
            yield from spans
            done = spans[0][1]


def placed_secrets(text: str, lowered: str) -> Iterator[Span]:
    """Those that their place gives away: after a user's name, in an environment line, or as a run of words."""
    if any(cue in lowered for cue in (" -u", " --user", " -d ", " pass ")):
        for found in re.finditer(_AFTER_A_USER, text):
            value = found[1].rstrip(".,;")
            if not re.match(r"[\d.:]*(?:$|:|/)", value) and _is_secret(value, password=True):
                yield found.start(1), found.start(1) + len(value)
    for found in re.finditer(_VARIABLE, text) if "=" in text else ():
        is_open = re.fullmatch(_NOT_THE_SECRET, found[1]) or re.search("PUB|SUM|SHA|DIGEST", found[1])
        if not is_open and re.fullmatch(_MIXED, found[2]) and _is_secret(found[2], password=False):
            yield found.span(2)
    for found in re.finditer(_PHRASE, text) if "phrase" in lowered or "mnemonic" in lowered else ():
        words = found[1].split()  # A wallet's twelve words may include a small one.
        if sum(word in STOP_WORDS for word in words) <= len(words) // 12 * 2:
            yield found.span(1)


def is_placeholder(value: str) -> bool:
    """`${TOKEN}`, `<password>`, `your-key-here` and the like."""
    return len(value) <= 200 and bool(re.fullmatch(_PLACEHOLDER, value))


class _Label(NamedTuple):
    word: str
    lead: str
    """What is joined to it in front, as in `DB_` or `--`."""
    name: str
    """The lead and the word, as written."""
    before: str
    tail: str
    end: int


def _label_at(text: str, word: str, start: int, end: int) -> _Label | None:
    """None where the letters are part of another word, or of a name for something that is no secret."""
    tail, before = _match(_TAIL, text, end), text[max(0, start - 24) : start]
    if not tail or _match("[A-Za-z]", text, tail.end()):
        return None
    lead = re.split(r"[^\w-]", before, flags=re.ASCII)[-1]
    if word in ("ключ", "токен", "секрет") and before[-1:].isalpha():
        return None
    inside_word = lead[-1:].isalpha() and not (lead[-1].islower() and text[start].isupper())
    if word in _AMBIGUOUS and inside_word and not re.search(_OF_A_SECRET, lead):
        return None
    if re.fullmatch(_NOT_THE_SECRET, tail[0]) or (word in _KEYS and re.search(_OPEN_KEY, before.lower())):
        return None
    return _Label(word, lead, lead + text[start:end], before, tail[0], tail.end())


def _secrets_of(text: str, label: _Label, start: int) -> Iterator[Span]:
    for how, value in _values(text, label.end):
        first, last = _trimmed(value)
        if text.startswith("[masked", first):
            return
        if not is_placeholder(text[first:last]) and _gives_away(text, label, how, value):
            yield first, last
            return
    if label.word in ("login", "credential", "creds") and (
        pair := _match(_NAME_AND_PASSWORD, text, label.end)
    ):
        if _is_secret(pair[1], password=True) and re.search("[A-Za-z]", pair[1]):
            yield pair.span(1)
    if label.word in (*_PASSWORDS[:5], "secret", "token", "key"):
        yield from _before_label(text, start, label.word in _PASSWORDS)
        yield from _below_heading(text, start, label.end, label.word in _PASSWORDS)


def _gives_away(text: str, label: _Label, how: str, value: re.Match[str]) -> bool:
    first, last = _trimmed(value)
    secret, joint, quoted = text[first:last], text[label.end : first], value["bare"] is None
    alone = bool(_match(r"(?:\*\*)?[ \t\r]*(?:\n|$|#)", text, last))
    if how == "next" and not (quoted or alone):
        return False
    stated = how == "assigned" and not label.tail
    # An environment line, an option or a URL's parameter: whatever follows is the value.
    outside_code = label.name.isupper() or label.lead.startswith("-") or label.before[-1:] in "?&;"
    literal = stated and outside_code and joint.rstrip("\"'") == "="
    is_plain = label.word not in _AMBIGUOUS or (label.word, how) == ("pw", "said")
    if label.word in _PASSWORDS and (is_plain or label.lead or (stated and label.word != "pass")):
        sure = literal or (quoted and (stated or how == "said" or label.before.lower().endswith("with ")))
        sure = sure or (alone and (label.lead.startswith("--") or (stated and ":" in joint)))
        opens_line = not label.before.rpartition("\n")[2].strip("-*+> ")
        sure = sure or (alone and opens_line and joint.startswith(" for ") and ":" in joint)
        if joint.endswith(" is ") and _match(r"[ \t\r]*(?:\n|$)|\.(?:\s|$)", text, last):
            sure = sure or (len(secret) > 6 and not re.fullmatch(_DESCRIBES, secret))
        is_a_count = how == "beside" and secret.isdigit() and not label.lead.startswith("-")
        return not is_a_count and _is_password(secret, sure=sure, bare=not quoted)
    if label.word == "pin":
        return (stated or (how == "said" and "PIN" in label.name)) and bool(re.fullmatch(r"\d{4,8}", secret))
    if label.word in ("pass", "credential", "creds", "login"):
        fits = {"pass": stated and label.name != "PASS", "login": ":" in secret}.get(label.word, True)
        return (
            fits and how != "beside" and not secret.isdigit() and _is_password(secret, sure=False, bare=True)
        )
    named = label.word not in _AMBIGUOUS or bool(re.search(_OF_A_SECRET, label.before))
    if named and stated and (quoted or literal or alone) and not secret.isdigit():
        if _is_password(secret, sure=literal and label.word == "secret", bare=True, shortest=8):
            return True
    is_said = how != "beside" or joint.startswith(" for ") or bool(re.fullmatch(_MIXED, secret))
    return _is_random(secret, 12) if named or literal else is_said and _is_random(secret, 20)


def _values(text: str, at: int) -> Iterator[tuple[str, re.Match[str]]]:
    """Each place where the label's value may stand, and how the two are joined."""
    if assigned := _match(_ASSIGNED, text, at):
        if below := _match(_NEXT_LINE, text, assigned.end()):
            places = [("next", below.end())]
        else:
            places = [("assigned", assigned.end())]
    else:
        places = (
            [("beside", beside.end())]
            if (beside := _match(rf"(?:{_MARKS}|[\"'],)[ \t]{{1,40}}|\(", text, at))
            else []
        )
        if whose := _match(_WHOSE, text, at):
            places.append(("beside" if text.startswith(" for", at) else "said", whose.end()))
        while len(places) < 4 and (said := _match(_SAID, text, at)):
            places.append(("said", said.end()))
            at = said.end() - 1
        if below := _match(
            rf"[^\n.]{{0,40}}?:(?:\*\*)?(?=[ \r]?\n){_NEXT_LINE}|(?=\r?\n){_NEXT_LINE}", text, at
        ):
            places.append(("next", below.end()))
    return ((how, value) for how, place in places if (value := _match(_VALUE, text, place)))


def _before_label(text: str, start: int, password: bool) -> Iterator[Span]:
    """ "Use … as the password"."""
    left = max(0, start - 160)
    if joint := re.compile(r"[\"'`*]{0,2} (?:is|as) (?:the|my|our|your) (?:\w{1,20} ){0,2}$").search(
        text, left, start
    ):
        value = re.split(r"[\s\"'`*]", text[left : joint.start()])[-1]
        if _is_secret(value, password):
            yield joint.start() - len(value), joint.start()


def _below_heading(text: str, start: int, end: int, password: bool) -> Iterator[Span]:
    """The cells of a Markdown table's column."""
    if not (rule := _match(r"[ *]{0,40}\|[^\n]{0,500}\n[ |:]{1,5}--[ |:\r-]{2,500}\n", text, end)):
        return
    column, at = text[max(0, start - 500) : start].rpartition("\n")[2].count("|"), rule.end()
    while row := _match(r"(?![ |:]{1,5}--)[^\n|]{0,500}\|[^\n]*\n?", text, at):  # Until another table begins.
        cell = _match(rf"(?:[^|\n]*\|){{{column}}}[ `*]*([^\s|`*]+)", text, at)
        if cell and _is_secret(cell[1], password):
            yield cell.span(1)
        at = row.end()


def _is_secret(value: str, password: bool) -> bool:
    return not is_placeholder(value) and (
        _is_password(value, sure=False, bare=True) if password else _is_random(value, 20)
    )


def _is_password(value: str, *, sure: bool, bare: bool, shortest: int = 6) -> bool:
    """Where the syntax is `sure`, a plain word will do."""
    if len(value) > 200:
        return _is_random(value, shortest)
    if (bare or not sure or value.isupper()) and re.fullmatch(_CODE, value) and not _is_random(value, 12):
        return False
    if (
        sure
        and len(value) > 3
        and not re.fullmatch(_TALK, value.rstrip("!"))
        and value.lower() not in STOP_WORDS
    ):
        return " " not in value or (value[-1] not in ".:?" and STOP_WORDS.isdisjoint(value.lower().split()))
    if len(value) < shortest or " " in value:
        return False
    words = re.split("[-_]", value.lower())
    if len(words) > 2 and all(word.isalpha() or word.isdigit() for word in words):
        return "_" not in value and STOP_WORDS.isdisjoint(words) and "every" not in words and shortest == 6
    return bool(re.search(r"\d|[A-Za-z][!@#$%^&*+~?]+[A-Za-z]", value)) or _is_random(value, 10)


def _is_random(value: str, shortest: int) -> bool:
    """Words, however they are joined, are longer than the runs of one case or of digits in a key."""
    value = value[:120]
    if (
        len(value) < shortest
        or not re.fullmatch(r"[!-~]+", value)
        or re.search(r"://|^[~.]?/[a-z]{3,}/", value)
    ):
        return False
    if re.search(r"[(\[{<]", value) and not re.search(r"[!@#%^~]", value):  # It is code.
        return False
    if value.replace("-", "").isdigit() or (len(value) < 40 and re.search(r"\.[A-Z]?[a-z_]{4,}$", value)):
        return False
    if re.fullmatch(r"[0-9a-fA-F-]{16,}|(?=.*\d)(?:[a-z0-9]{20,}|[A-Z0-9]{20,}|[A-Z2-7]{16,})", value):
        return True
    runs = re.findall(_RUN, value)
    letters = sum(len(run) for run in runs if run.isalpha())
    in_words = sum(len(run) for run in runs if len(run) > 2 and re.fullmatch(_SPEAKABLE, run))
    if len(runs) < 3:
        return len(value) >= 20 and not in_words
    return in_words < 0.6 * letters or len(runs) > len(value) / 3


def _trimmed(value: re.Match[str]) -> Span:
    """A bare value without the punctuation of the sentence or the code around it."""
    if value["bare"] is None:
        return value.span("quoted" if value["quoted"] else "curly")
    kept = value["bare"].rstrip(".,;:|\\").removesuffix("**")
    for opening, closing in ("()", "{}", "[]"):
        if kept.endswith(closing) and opening not in kept:
            kept = kept.rstrip(closing)
    return value.start("bare"), value.start("bare") + len(kept)


def _match(pattern: str, text: str, at: int) -> re.Match[str] | None:
    return re.compile(pattern).match(text, at)
