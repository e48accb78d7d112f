"""Give Claude a memory: the brief as its system prompt, and two tools. This calls the API, which costs money.

NIGHTCLERK_VAULT=~/brain ANTHROPIC_API_KEY=… python examples/claude_tool_loop.py "What is the billing limit?"
"""

import sys

import anthropic
from anthropic.types import MessageParam, ToolParam, ToolResultBlockParam, ToolUseBlock

from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import NightclerkError

MOST_TURNS = 10
TOOLS: list[ToolParam] = [
    {
        "name": name,
        "description": description,
        "input_schema": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
    }
    for name, description in (
        ("search", "Search what earlier conversations learned."),
        ("capture", "Remember one fact that a later conversation will need."),
    )
]
brain = Brain(agent="assistant")


def use(call: ToolUseBlock) -> ToolResultBlockParam:
    text = str(call.input.get("text", ""))
    try:
        if call.name == "capture":
            answer = f"Captured {brain.capture(text).id}"
        else:
            hits = brain.search(text, budget=800).hits
            answer = "\n".join(f"{hit.path}: {hit.text}" for hit in hits) or "Nothing was found."
    except NightclerkError as error:
        return {"type": "tool_result", "tool_use_id": call.id, "content": str(error), "is_error": True}
    return {"type": "tool_result", "tool_use_id": call.id, "content": answer}


claude, brief = anthropic.Anthropic(), brain.context().text
messages: list[MessageParam] = [{"role": "user", "content": " ".join(sys.argv[1:]) or "What is still open?"}]
for _ in range(MOST_TURNS):
    reply = claude.messages.create(
        model="claude-sonnet-5-6", max_tokens=1024, system=brief, tools=TOOLS, messages=messages
    )
    print(*(block.text for block in reply.content if block.type == "text"))
    if not (results := [use(block) for block in reply.content if block.type == "tool_use"]):
        break
    messages.append({"role": "assistant", "content": reply.content})
    messages.append({"role": "user", "content": results})
