"""File names, and the links that lead to them."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable

MAX_NAME_BYTES = 120

_RESERVED = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")


def safe_name(title: str) -> str:
    """A name, without `.md`, that Windows, macOS, Linux and S3 accept and that a wikilink can hold."""
    name = re.sub(r"\s*:\s+|\s+[/\\|]\s+", " - ", unicodedata.normalize("NFC", title[:1000]))
    name = re.sub(r"[/\\|:]", "-", re.sub(r"(?<=[A-Za-z])#(?!\w)", " sharp", name))
    name = re.sub(r'[*?"<>#^`]|%(?=%)', "", name).replace("[", "(").replace("]", ")")
    name = "".join(" " if unicodedata.category(char) in ("Cc", "Cs", "Cn") else char for char in name)
    name = " ".join(name.split()).strip(". ")
    if len(name.encode()) > MAX_NAME_BYTES:
        name = name.encode()[:MAX_NAME_BYTES].decode(errors="ignore")
        name = name.rpartition(" ")[0] if " " in name[len(name) // 2 :] else name
    name = re.sub(r"(?i)\.(md)$", r" \1", name.rstrip(". "))
    return _RESERVED.sub(r"\1_", name, count=1) if _RESERVED.match(name) else name or "Untitled"


def wikilink(path: str, label: str | None = None, part: str | None = None) -> str:
    """`[[path#part|label]]`. The part is a heading or `^block`."""
    if part and not part.startswith("^"):
        part = " ".join(re.sub(r"[|^:\[\]\\]|%%", " ", part).split())
    if label:
        label = " ".join(label.replace("[", "(").replace("]", ")").replace("|", "-").split())
    return f"[[{path.removesuffix('.md')}{f'#{part}' if part else ''}{f'|{label}' if label else ''}]]"


def can_link(path: str) -> bool:
    """Whether a wikilink can lead to this path."""
    return not re.search(r"[#|^\[\]\x00-\x1f]", path)


def link_key(path: str) -> str:
    """A path as links compare it: letter case and Unicode form do not matter."""
    return unicodedata.normalize("NFC", path).casefold()


class LinkResolver:
    """Finds the file that a link means, as Obsidian does. Give it every file, attachments too."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[tuple[str, str]]] = {}
        for path in paths:
            self.add(path)

    def add(self, path: str) -> None:
        if not path.startswith(".") and "/." not in path:
            key = link_key(path)
            self._by_name.setdefault(key.rpartition("/")[2], []).append((key, path))

    def resolve(self, target: str, source: str = "") -> str | None:
        """The path that `target` leads to from the note at `source`. Aliases and titles are not targets."""
        return next(iter(self.candidates(target, source)), None)

    def candidates(self, target: str, source: str = "") -> list[str]:
        """Every file that the link could mean, the one that wins first."""
        if not target:
            return [source] if source else []
        folder = link_key(posixpath.dirname(source))
        for spelling in (f"{target}.md", target, f"{target}.markdown"):
            key = link_key(spelling)
            named = self._by_name.get(key.rpartition("/")[2])
            if not named:
                continue
            from_root = posixpath.normpath(key.lstrip("/"))
            from_here = posixpath.normpath(posixpath.join(folder, key))
            relative = key.startswith(("./", "../"))
            for exact in (from_here,) if relative else (from_root, from_here):
                if found := [path for known, path in named if known == exact]:
                    return sorted(found, key=lambda path: (not path.endswith(spelling), path))
            ending = [(known, path) for known, path in named if known.endswith(f"/{from_root}")]
            if ending and not relative and not key.startswith("/"):
                ending.sort(key=lambda pair: (not pair[0].startswith(f"{folder}/"), len(pair[0]), pair[1]))
                return [path for _, path in ending]
        return []
