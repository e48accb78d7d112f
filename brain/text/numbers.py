"""The numbers in a text, however they are spelled."""

import re
import unicodedata

NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_SPELLED = dict(
    zip(
        "two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty sixty "  # noqa: SIM905
        "seventy eighty ninety hundred thousand million".split(),
        map(str, [*range(2, 13), 15, *range(20, 101, 10), 1000, 1000000]),
        strict=True,
    )
)


def numbers(text: str) -> set[str]:
    """Every number, spelled one way: `1,000` is `1000`, and `three` is `3`."""
    plain = unicodedata.normalize("NFKC", text)
    digits = {re.sub(r",(?=\d{3}\b)", "", found).lstrip("0") or "0" for found in NUMBER.findall(plain)}
    return digits | {_SPELLED[word] for word in re.findall(r"[a-z]+", plain.lower()) if word in _SPELLED}
