"""LaTeX as MathML, which browsers draw themselves."""

import lxml.html
from markupsafe import Markup
from math_core import LatexError, LatexToMathML

_CONVERTER = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)


def draw(latex: str, *, display: bool) -> Markup:
    """A formula that cannot be drawn is shown as it was typed."""
    # Obsidian takes `\tag` and `\\` in any formula. LaTeX wants an environment around them.
    needs_lines = display and "\\begin" not in latex and ("\\tag" in latex or "\\\\" in latex)
    source = f"\\begin{{gather*}}{latex}\\end{{gather*}}" if needs_lines else latex
    try:
        formula = lxml.html.fragment_fromstring(
            _CONVERTER.convert_with_local_state(source, displaystyle=display)
        )
    except LatexError as error:
        mark = "$$" if display else "$"
        return Markup('<code class="undrawn" title="Not drawn: {}">{}</code>').format(
            error, mark + latex + mark
        )
    for element in formula.iter():
        for name in ("id", "href"):
            element.attrib.pop(name, None)
        if style := element.attrib.pop("style", None):  # The content policy forbids it; prose.css reads this.
            element.set("data-style", style)
    return Markup(lxml.html.tostring(formula, encoding="unicode"))
