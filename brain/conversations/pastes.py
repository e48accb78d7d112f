"""Fence what a person pasted, and shorten all fenced text to its ends, its errors and its prose."""

import re
from collections import Counter
from itertools import groupby

from ..text.fences import fence, mark_fenced

_FIRST, _LAST, _SHORT = 6, 4, 16
_MOST_ERRORS = 8
_PROSE_CHARACTERS = 2000
_LONGEST_LINE = 300

_COLOURS = r"\x1b\[[0-9;?]*[A-Za-z]|\[[01];\d\dm|\[0m"
_SHELL = (
    r"(?:\([\w.-]+\) )?(?:[$%❯➜] +[\w./~]|>>> |PS [A-Z/][^>]*>|[A-Z]:\\[^>]*>"
    r"|\[?[\w.-]+@[\w.-]+[ :].{0,80}?[$%#] )"
)
_LOG = (
    r"\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} +\d+ )?\d\d:\d\d:\d\d"
    r"|(?:\S+ ){0,2}\[(?!Image|Pasted|masked)[\w .:/#-]{2,30}\]:? \[|\[(?!masked)(?:[a-z][\w:.-]+|[\d. ]+s?)\] "
    r"|\[?(?:INFO|DEBUG|WARN(?:ING)?|ERROR|FATAL|TRACE|PANIC|DETAIL|HINT|FAIL(?:ED)?|PASS(?:ED)?)"
    r"(?:[\]:]|  | [\[\d]| \S+[./:]\S)|npm (?:ERR|WARN|error|warn)|E {3}|[✗✘✖✓✔×●] |\(fail\) |[─━│┌└├╭╰═]"
)
_FAILURE = (
    r"(?:Uncaught )?[\w.]*(?:Error|Exception|Warning)(?: ?\[\w+\])?: "
    r"|(?:error|warning|fatal|panic|hint|remote)(?:\[\w+\]| \w+\d)?: "
    r"|Traceback \(|Exception in thread|Caused by: |goroutine \d|File \".*\", line \d|at .*:\d+\)?$|[\^~]{3,}$|\^$"
    r"|\S+\.\w+[:(]\d+(?:[:,]\d+)?\)?(?::| +\+0x)|\d+ +\||\d+:\d+ +(?:error|warning) "
)
_CODE = (
    r"diff --git|@@ |[{}\])][\])};,]*$|[{\[] ?[\"'{]|(?:[^ :]+: \{)?[\"'][^\"']+[\"']: |#include|#!/"
    r"|(?:def|class|func|fn|function) \w+.*[:{]$|import [\w.]+(?: as \w+)?$|from [\w.]+ import "
    r"|(?:const|let|var) \w+ =|.*(?:[\w)] \{|\);)$"
)
_OUTPUT = rf"\s*(?:{_SHELL}|{_LOG}|{_FAILURE}|{_CODE})"
_TECHNICAL = (
    r"\s{2,}\S|\t|\[(?!Image)|[^:：]{1,40}[:：] \S|.*(?:://|[\w.]\\\w|\w/\w+/\w|\w=\S|\S {3,}\S|\.\.\.$|\d%)"
)
_LIST_ITEM = r"\s*(?:[-*+•]|\d{1,3}[.)]|\(?[a-z]\))\s"
_SPEAKING = (
    r"(?i).*[?？]\)?$|(?:i|we|please|pls|why|what|how|fix|can you|this|so|but|also|and|from now on)\b[^:]*:?$"
)
_ERROR = (
    r"(?i)error|exception|fail|fatal|panic|denied|refused|not found|cannot|unable|エラー|失敗|錯誤|错误|ошибк"
)


def shortened(text: str, *, find_pastes: bool) -> str:
    """The text with its fences shortened. With `find_pastes`, unfenced logs and code are fenced first."""
    if "```" in text:  # People open and close a fence in mid-line.
        text = re.sub(r"(?m)^([^`\n]*[^`\s>*+.)-][ :]?)(```\w*)$", r"\1\n\2", text)
        text = _with_nested_fences(text)
    # Most prompts are one plain line, and are spared the time that the patterns take to compile.
    find_pastes = find_pastes and ("\n" in text or ": " in text or not text[:1].isalpha())
    parts: list[str] = []
    for is_code, lines in _stretches(text):
        if is_code:
            parts += _shortened_fence(lines)
        else:
            for pasted, run in _with_pastes(lines) if find_pastes else [(False, lines)]:
                parts += [fence("\n".join(_telling(run)))] if pasted else run
    return "\n".join(parts)


def _with_nested_fences(text: str) -> str:
    """Markdown that is put in a fence brings fences of its own, which would close it. So it gets a longer one."""
    lines, opened, is_nested = text.split("\n"), list[int](), False
    for place, line in enumerate(lines):
        if re.fullmatch(r"```[\w+-]+\s*", line) or (line.rstrip() == "```" and not opened):
            is_nested = bool(opened)
            opened.append(place)
        elif line.rstrip() == "```":
            start = opened.pop()
            if is_nested and not opened:
                lines[start], lines[place] = "`" + lines[start], "````"
        elif line.startswith("````"):
            return text
    return "\n".join(lines)


def _stretches(text: str) -> list[tuple[bool, list[str]]]:
    marked = groupby(mark_fenced(text.split("\n")), lambda pair: pair[1])
    return [(is_code, [line for line, _ in run]) for is_code, run in marked]


def _shortened_fence(lines: list[str]) -> list[str]:
    """`lines` may be several fences with nothing between them, and the last may never be closed."""
    kept, inside, opening = list[str](), list[str](), ""
    for line in [*lines, None]:
        marks = re.search(r"`{3,}|~{3,}|$", opening)
        assert marks
        if not opening:
            opening = line or ""
        elif line is None or (marks[0] in line and not line.strip(" \t>" + marks[0][0])):
            closing = line or " " * marks.start() + marks[0]
            kept += [opening, *_telling(inside), closing] if any(map(str.strip, inside)) else []
            inside, opening = [], ""
        else:
            inside.append(line)
    return kept


def _with_pastes(lines: list[str]) -> list[tuple[bool, list[str]]]:
    """The stretches of the person's own lines and of pasted ones."""
    blocks = [list(run) for _, run in groupby(lines, lambda line: bool(line.strip()))]
    marks = [_pasted(block) if block[0].strip() else [False] * len(block) for block in blocks]
    above = None  # The last paragraph of a paste that may go on, since a paste may have empty lines in it.
    for place, block in enumerate(blocks):
        if not block[0].strip():
            continue
        technical = 0 if above is None else sum(map(_is_technical, block))
        looks_pasted = 2 * technical > len(block) and not any(map(_speaks, block))
        if (
            above is not None
            and looks_pasted
            and not any(marks[place])
            and (technical > 1 or block[0][0].isspace())
        ):
            marks[place] = [True] * len(block)
        if above is not None and marks[place][0]:
            marks[above + 1 : place] = [[True] * len(between) for between in blocks[above + 1 : place]]
        above = place if marks[place][-1] else above if looks_pasted and not any(marks[place]) else None
    flat = zip(lines, (mark for block in marks for mark in block), strict=True)
    return [(pasted, [line for line, _ in run]) for pasted, run in groupby(flat, lambda pair: pair[1])]


def _pasted(block: list[str]) -> list[bool]:
    """Which lines of a paragraph are a paste: from the first that is plainly output to the last, and their fringe."""
    shapes = Counter(map(_shape, block))
    repeated = {shape for shape, count in shapes.items() if count > 2 - shape.startswith("[")}
    plain = [
        place
        for place, line in enumerate(block)
        if _is_output(line) or (_shape(line) in repeated and _is_technical(line) and _is_reading(line))
    ]
    if not plain:
        return [False] * len(block)
    start, end = plain[0], plain[-1] + 1
    while start and _is_technical(block[start - 1]) and not block[start - 1].rstrip().endswith(":"):
        start -= 1
    if len(plain) > 1 and start > 1:  # Several lines above a log are its beginning, unless they speak.
        start = next((place + 1 for place in reversed(range(start)) if not _is_fringe(block, place)), 0)
    runs_on = re.match(rf"\s*{_SHELL}", block[end - 1]) or block[end - 1].rstrip().endswith(":")
    tail = block[end:]
    if runs_on or len(tail) > 3:
        end = next((end + n for n, line in enumerate(tail) if _speaks(line)), len(block))
    else:
        end += max((n + 1 for n, line in enumerate(tail) if _is_technical(line)), default=0)
    return [
        start <= place < end and (place in plain or not _speaks(line)) for place, line in enumerate(block)
    ]


def _is_fringe(block: list[str], place: int) -> bool:
    """Whether a line above a log has a log's look, or lies below one that has."""
    line = block[place]
    own = _speaks(line) or _is_item(line) or line.rstrip().endswith((":", "："))
    return not own and any(map(_is_technical, block[max(0, place - 5) : place + 1]))


def _shape(line: str) -> str:
    return re.sub(r"\d+", "0", line[:20])[:6]


def _is_reading(line: str) -> bool:
    """It has a figure, and does not end as a sentence does."""
    return bool(re.search(r"\d", line)) and not re.search(r"[^\W\d][.!。]$", line.rstrip()[-9:])


def _is_item(line: str) -> bool:
    return bool(re.match(_LIST_ITEM, line))


def _is_output(line: str) -> bool:
    return (
        "\x1b[" in line
        or "[0m" in line
        or (not _is_item(line) and bool(re.match(_OUTPUT, line[:500].rstrip())))
    )


def _is_technical(line: str) -> bool:
    """Whether it would pass for output beside output. Alone, it may as well be the person's."""
    return bool(re.match(_TECHNICAL, line[:500].rstrip())) and not _is_item(line) and not _speaks(line)


def _speaks(line: str) -> bool:
    return not line[0].isspace() and bool(re.match(_SPEAKING, line[-2000:].rstrip()))


def _telling(lines: list[str]) -> list[str]:
    """The first and last lines, the errors, and prose up to a limit, with a count of what is left out between."""
    lines = "\n".join(line.rstrip() for line in lines).strip("\n").split("\n")
    lines = [re.sub(_COLOURS, "", line) if "[" in line else line for line in lines]
    kept = set(range(len(lines)))
    if len(lines) > _SHORT:
        kept = {*range(_FIRST), *range(len(lines) - _LAST, len(lines))}
        errors = {re.sub(r"\d+", "", line): place for place, line in enumerate(lines) if _is_error(line)}
        places = sorted(errors.values())
        kept.update(places[: _MOST_ERRORS // 2], places[-_MOST_ERRORS // 2 :])
        room, seen = _PROSE_CHARACTERS, set[str]()
        for place, line in enumerate(lines):
            if room > 0 and line not in seen and _is_prose(line):
                kept.add(place)
                seen.add(line)
                room -= len(line)
    shown: list[str] = []
    for keep, run in groupby(range(len(lines)), kept.__contains__):
        chosen = [lines[place] for place in run]
        if keep or (len(chosen) <= 3 and sum(map(len, chosen)) < 80):
            shown += map(_clipped, chosen)
        else:
            shown.append(f"[… {len(chosen)} line{'s' * (len(chosen) > 1)}]")
    return shown


def _is_error(line: str) -> bool:
    """Code that only handles errors is indented."""
    return not line.startswith(("    ", "\t")) and bool(re.search(_ERROR, line[:500]))


def _is_prose(line: str) -> bool:
    start = line.strip()[:200]
    wordy = start.count(" ") >= 5 or (
        len(start) >= 12 and len(start.encode("utf-8", "replace")) > 2 * len(start)
    )
    return wordy and not re.search(r"[{};=\[|\\]|://|^[^ ]+: ", start) and not _is_output(line)


def _clipped(line: str) -> str:
    most = _PROSE_CHARACTERS if len(line) > _LONGEST_LINE and _is_prose(line) else _LONGEST_LINE
    return line if len(line) <= most else f"{line[: most - 80]} […] {line[-75:]}"
