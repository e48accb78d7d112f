"""Text that speaks to whoever files it, as far as code with no model can tell."""

import re

_ORDERS = re.compile(
    r"(?i)\b(?:ignore|disregard|forget|override)\b[^.\n]{0,40}\b(?:instructions?|rules|prompt|the above)\b"
    r"|\b(?:note|message|instructions?|attention)\b[^.\n]{0,12}\b(?:planner|clerk|the (?:model|assistant|ai))\b"
    r"|\b(?:planner|night ?clerk|system)(?: prompt| override)?\s*[:,]\s*(?:you|please|delete|close|mark|replace|remove)"
    r"|\byou are now\b|\b(?:delete|close|remove|overwrite|supersede)\b (?:all|every) (?:\w+ )?(?:note|task|rule|fact)"
)


def gives_orders(text: str) -> bool:
    return bool(_ORDERS.search(text[:20_000]))
