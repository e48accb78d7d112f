"""A spreadsheet's value as its number format shows it. Dates are ISO 8601, since 03/04 is two days."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

_TOKEN = re.compile(
    r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|(?i:general)|[#0?][#0?,]*(?:\.[#0?]*,*)?(?:[Ee][+-]0+)?|\.[#0?]+|.'
)
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)


def shown(value: object, code: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if code == "General":
            return f"{value:.15g}"
        if not re.search(r"(?i)[ymdh]", _bare(code).replace("General", "")):
            return _number(value, code)
        from openpyxl.utils.datetime import from_excel

        value = from_excel(value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        sign = "-" * (value.days < 0)
        return f"{sign}{minutes // 60}:{minutes % 60:02}" + f":{seconds:02}" * ("s" in _bare(code))
    if isinstance(value, datetime | time):
        parts = _bare(code).lower()
        clock = value.strftime("%H:%M:%S" if "s" in parts else "%H:%M") if re.search("[hs]", parts) else ""
        if isinstance(value, time) or (clock and not re.search("[yd]", parts)):
            return clock or value.isoformat()
        return (
            f"{value.strftime('%Y-%m' if 'y' in parts and 'd' not in parts else '%Y-%m-%d')} {clock}".strip()
        )
    return value.isoformat() if isinstance(value, date) else "" if value is None else str(value)


@lru_cache(maxsize=256)
def _bare(code: str) -> str:
    return re.sub(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]', "", code)


@lru_cache(maxsize=256)
def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _number(value: float, code: str) -> str:
    sections = _sections(code)
    own = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    tokens = sections[own]
    patterns = [token for token in tokens if re.match(r"\.?[#0?]", token)]
    if "/" in tokens or "@" in tokens or re.search(r"\[[<>=]", code) or not tokens:
        return f"{value:.15g}"  # fractions and conditions: the value itself is never wrong
    number = Decimal(f"{abs(value):.15g}") * 100 ** tokens.count("%")
    if len(patterns) > 1:  # digits in groups, as in a telephone number
        digits = _digits(number, "".join(patterns))
        groups = []
        for pattern in reversed(patterns[1:]):
            digits, groups = digits[: -len(pattern)], [digits[-len(pattern) :], *groups]
        filled = iter([digits, *groups])
    else:
        filled = iter(_digits(number, pattern) for pattern in patterns)
    text = "".join(next(filled) if token in patterns else _literal(token, number) for token in tokens).strip()
    # A negative number that only its colour marks would read as positive.
    return f"-{text}" if value < 0 and (not own or not re.search(r"[-−(]|[CD]R", text)) else text


def _literal(token: str, number: Decimal) -> str:
    if token.lower() == "general":
        return f"{number:f}"
    if token[0] == "[":
        return token[2:-1].partition("-")[0] if token[1] == "$" else ""
    return "" if token[0] in "_*" else token.strip('"').removeprefix("\\")


def _digits(number: Decimal, pattern: str) -> str:
    pattern, scientific, _ = pattern.upper().partition("E")
    number /= 1000 ** (len(pattern) - len(pattern := pattern.rstrip(",")))
    whole, _, decimals = pattern.partition(".")
    if scientific:
        return f"{float(number):.{len(decimals)}E}"
    rounded = _EXACT.quantize(number, Decimal(1).scaleb(-len(decimals)))
    left, _, right = f"{rounded:{',' * (',' in whole)}f}".partition(".")
    right = right.rstrip("0").ljust(decimals.count("0"), "0")
    left = left.zfill(whole.count("0")) if "0" in whole or left != "0" or right else ""
    return left + f".{right}" * bool(right)
