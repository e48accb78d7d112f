"""What Obsidian hides from a reader."""


def without_comments(text: str) -> str:
    for opening, closing in (("<!--", "-->"), ("%%", "%%")):
        kept, position = [], 0
        while (start := text.find(opening, position)) >= 0 and (end := text.find(closing, start + 2)) >= 0:
            kept.append(text[position:start])
            position = end + len(closing)
        text = "".join(kept) + text[position:]
    return text
