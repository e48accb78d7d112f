"""What a page's own styles do to its meaning: they hide, strike, raise and lower words, or change their font."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import cssselect2
import tinycss2
from lxml.html import HtmlElement

from ..notation import as_drawn

_MATTERS = re.compile(
    r"(?i)display|visibility|text-decoration|vertical-align|symbol|wingdings|font-size\s*:\s*0"
)
_HIDING = {"display": "none", "visibility": "hidden"}


def apply_styles(root: HtmlElement, sheets: Iterable[str] = ()) -> None:
    """Remove what a reader cannot see, and turn the styles that carry meaning into tags."""
    styles = _matched(root, [*sheets, *(sheet.text or "" for sheet in root.iter("style"))])
    for element in root.xpath("//*[@style or @hidden or @face]"):
        own = {"font-family": element.get("face", "")} if element.get("face") else {}
        own |= {"display": "none"} if element.get("hidden") in ("", "hidden", "true") else {}
        inline = _declared(element.get("style")) if _MATTERS.search(element.get("style", "")) else {}
        styles[element] = own | styles.get(element, {}) | inline
    opened = {name for names in root.xpath("//@aria-controls") for name in names.split()}
    half = len(root.text_content()) / 2
    for element, style in styles.items():
        if element.getparent() is None or element.tag == "body":
            continue
        no_size = re.fullmatch(r"0[a-z]*", style.get("font-size", "")) and not len(element)
        if no_size or any(style.get(name) == value for name, value in _HIDING.items()):
            # A tab is a click away, and a page that is hidden whole is waiting for its script.
            shown = element.get("role") == "tabpanel" or element.get("id") in opened
            if not (shown or element.xpath("boolean(.//math)") or _is_the_page(element, half)):
                element.drop_tree()
                continue
        if element.text and (family := style.get("font-family")):
            element.text = as_drawn(element.text, family.partition(",")[0])
        if "line-through" in style.get("text-decoration", "") + style.get("text-decoration-line", ""):
            _wrap_content(element, "del")
        if element.tag == "span" and (
            tag := {"super": "sup", "sub": "sub"}.get(style.get("vertical-align", ""))
        ):
            element.tag = tag


def _is_the_page(element: HtmlElement, half: float) -> bool:
    return len(element.text_content()) > max(half, 500) or element.xpath("boolean(.//main)")


def _wrap_content(element: HtmlElement, tag: str) -> None:
    if element.tag in ("table", "tbody", "tr", "ul", "ol"):
        for child in element:
            _wrap_content(child, tag)
    elif element.tag not in ("del", "s", "strike"):
        wrapper = element.makeelement(tag)
        wrapper.text, element.text = element.text, None
        wrapper.extend(element)
        element.append(wrapper)


def _matched(root: HtmlElement, sheets: list[str]) -> dict[HtmlElement, dict[str, str]]:
    matcher, rules = cssselect2.Matcher(), 0
    for sheet in filter(_MATTERS.search, sheets):
        for prelude, style in _rules(tinycss2.parse_stylesheet(sheet, True, True)):
            with suppress(cssselect2.SelectorError):
                for selector in cssselect2.compile_selector_list(prelude):
                    if selector.pseudo_element is None:
                        matcher.add_selector(selector, style)
                        rules += 1
    if not rules:
        return {}
    return {
        wrapper.etree_element: {name: value for *_, style in found for name, value in style.items()}
        for wrapper in cssselect2.ElementWrapper.from_html_root(root).iter_subtree()
        if (found := matcher.match(wrapper))
    }


def _rules(rules: list[Any], conditional: bool = False) -> Iterator[tuple[Any, dict[str, str]]]:
    """What shows on a screen of any size counts as shown."""
    for rule in rules:
        if rule.type == "qualified-rule" and _MATTERS.search(text := tinycss2.serialize(rule.content)):
            style = _declared(text).items()
            yield (
                rule.prelude,
                {name: value for name, value in style if not conditional or _HIDING.get(name) != value},
            )
        elif rule.type == "at-rule" and rule.lower_at_keyword == "media" and rule.content and not conditional:
            yield from _rules(tinycss2.parse_rule_list(rule.content, True, True), True)


def _declared(text: str) -> dict[str, str]:
    return {
        item.lower_name: tinycss2.serialize(item.value).strip().lower()
        for item in tinycss2.parse_blocks_contents(text, True, True)
        if item.type == "declaration"
    }
