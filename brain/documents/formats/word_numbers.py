"""The numbers that Word puts before headings and clauses. They are not in the text, but the text refers to them."""

import re

from .package import Element, attribute

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl")),
    *((10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


def value(element: Element | None, path: str) -> str:
    return attribute(None if element is None else element.find(path), "val")


class Numbering:
    def __init__(self, definitions: Element) -> None:
        self._levels: dict[str, dict[int, Element]] = {}
        self._series: dict[str, str] = {}
        self._restarts: dict[str, dict[int, int]] = {}
        self._counts: dict[str, dict[int, int]] = {}
        shared = {attribute(one, "abstractNumId"): one for one in definitions.iterfind("{*}abstractNum")}
        styled = {
            value(one, "{*}styleLink"): key for key, one in shared.items() if value(one, "{*}styleLink")
        }
        for one in definitions.iterfind("{*}num"):
            series, id = value(one, "{*}abstractNumId"), attribute(one, "numId")
            if (series := styled.get(value(shared.get(series), "{*}numStyleLink"), series)) in shared:
                levels = (*shared[series].iterfind("{*}lvl"), *one.iterfind("{*}lvlOverride/{*}lvl"))
                self._series[id] = series
                self._levels[id] = {int(attribute(level, "ilvl") or 0): level for level in levels}
                self._restarts[id] = {
                    int(attribute(level, "ilvl") or 0): int(start)
                    for level in one.iterfind("{*}lvlOverride")
                    if (start := value(level, "{*}startOverride"))
                }

    def next(self, id: str, depth: int) -> str | None:
        """The label of the next paragraph in this list. None for a bullet, or a list that is not defined."""
        levels = self._levels.get(id, {})
        if depth not in levels:
            return None
        counts = self._counts.setdefault(self._series[id], {})

        def first(level: int) -> int:
            return int(value(levels.get(level), "{*}start") or 1)

        counts[depth] = self._restarts[id].pop(depth, counts.get(depth, first(depth) - 1) + 1)
        for deeper in [n for n in counts if n > depth and value(levels.get(n), "{*}lvlRestart") != "0"]:
            del counts[deeper]
        if value(levels[depth], "{*}numFmt") == "bullet":
            return None

        def spelled(place: re.Match[str]) -> str:
            level, legal = int(place[1]) - 1, levels[depth].find("{*}isLgl") is not None
            form = "decimal" if legal else value(levels.get(level), "{*}numFmt")
            return _spelled(counts.setdefault(level, first(level)), form)

        return re.sub(r"%([1-9])", spelled, value(levels[depth], "{*}lvlText"))


def _spelled(number: int, form: str) -> str:
    text = ""
    if form.endswith("Letter") and 0 < number < 800:
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif form.endswith("Roman") and 0 < number < 4000:
        for size, letters in _ROMAN:
            times, number = divmod(number, size)
            text += letters * times
    elif form != "none":
        text = f"{number:02}" if form == "decimalZero" else str(number)
    return text.upper() if form.startswith("upper") else text
