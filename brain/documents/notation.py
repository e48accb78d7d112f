"""What a document says by position or by font, in characters that say it by themselves."""

import re

_RAISED = dict(zip("0123456789+-−–=()ni", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿⁱ", strict=True))
_LOWERED = dict(zip("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎", strict=True))
_READS_THE_SAME = re.compile(r"st|nd|rd|th|er|re|TM|\[.*\]|\W*")
# Adobe's Symbol encoding, from 0x20 and from 0xA1.
_SYMBOL = {
    **dict(enumerate(" !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_", 0x20)),
    **dict(enumerate("‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼", 0x60)),
    **dict(enumerate("ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑", 0xA1)),
    0xF1: "⟩",
    0xF2: "∫",
}
_WINGDINGS = dict(
    zip(b"\x4a\x4c\x6c\x6e\x6f\x71\x78\xa7\xa8\xd8\xe0\xfb\xfc\xfd\xfe", "☺☹●■☐☐☒▪☐➢→✗✓☒☑", strict=True)
)
_FONTS = {"symbol": _SYMBOL, "symbolmt": _SYMBOL, "wingdings": _WINGDINGS, "wingdings-regular": _WINGDINGS}
BOXES = str.maketrans({"☐": "[ ]", "☑": "[x]", "☒": "[x]"})
UNREAD_WRITING = "[writing that could not be read]"


def raised(text: str) -> str:
    """10⁶, or x^(a+b) where Unicode has no raised form. An ordinal's ending or a note's mark stays as it is."""
    signs = set(text) <= set("+-−")
    return text if _READS_THE_SAME.fullmatch(text.strip()) and not signs else _shifted(text, _RAISED, "^")


def lowered(text: str) -> str:
    return _shifted(text, _LOWERED, "_") if re.search(r"[\w+−-]", text) else text


def _shifted(text: str, forms: dict[str, str], sign: str) -> str:
    if not (core := text.strip()):
        return text
    if all(char in forms for char in core):
        return text.replace(core, "".join(forms[char] for char in core))
    return text.replace(core, sign + (core if len(core) == 1 else f"({core})"))


def as_drawn(text: str, font: str) -> str:
    """The characters that a font of symbols shows for `text`. Word stores them as letters, or from U+F000."""
    if (glyphs := _FONTS.get(font.strip("'\" ").lower())) is None:
        return text
    return "".join(glyphs.get(ord(char) - 0xF000 * (char >= "\uf000"), char) for char in text)


def formula(tex: str) -> str:
    """TeX between dollar signs, spaced so that no part of it is also a link, a tag or a table's edge."""
    tex = " ".join(tex.replace("`", "'").split()).replace(r"\|", r"\Vert ").replace("|", r"\vert ")
    tex = re.sub(r"(?<=\[)(?=[\[^!])|(?<=\])(?=\()|(?<=<)(?=\S)|(?<=%)(?=%)", " ", tex)
    tex = re.sub(r"(?<!\\)([$#])", r"\\\1", tex).strip().removesuffix("\\")
    return f"${tex}$" if tex else ""


def comment(text: str, author: str = "", about: str = "") -> str:
    """A reader's remark, set apart from the document's own words. Not yet escaped."""
    by = f" by {author}" if author else ""
    on = f" on “{about[:200]}”" if about else ""
    return " ".join(f"[Comment{by}{on}: {text.strip()}]".split())
