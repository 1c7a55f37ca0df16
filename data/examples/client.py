"""A small agent on OpenAI's SDK. It knows nothing of the kit: OPENAI_BASE_URL says where its server is."""

import json
import sys
from pathlib import Path

from openai import OpenAI

CHATS = [
    ["Hello!"],
    ["How high is the tide at Alder?", "Thank you."],
    ["What is the capital of Portugal?"],
    ["Tide at Birch, please."],
]
DESCRIBED = json.loads(Path(__file__).with_name("tools.json").read_text())
TOOLS = [{"type": "function", "function": tool["function"]} for tool in DESCRIBED]
RESULTS = {tool["function"]["name"]: tool["result"] for tool in DESCRIBED}
client = OpenAI(api_key="none")


def answer(messages: list, model: str) -> str:
    """Ask the model, and answer its calls, until it replies in words."""
    for _ in range(3):
        completion = client.chat.completions.create(model=model, messages=messages, tools=TOOLS, max_tokens=128)
        reply = completion.choices[0].message
        messages.append(reply.model_dump(exclude_none=True))
        if not reply.tool_calls:
            return reply.content
        for call in reply.tool_calls:
            messages.append({"role": "tool", "tool_call_id": call.id, "content": RESULTS[call.function.name]})
    return "(It never stopped calling.)"


for chat in CHATS:
    messages = [{"role": "system", "content": "You are the assistant of a harbour office."}]
    for text in chat:
        messages.append({"role": "user", "content": text})
        print(f"> {text}\n{answer(messages, model=sys.argv[1])}")
