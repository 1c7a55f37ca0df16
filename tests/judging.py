"""Put replies before the judge, with no server."""

from functools import cache

from tokenizers import Tokenizer

import toolcall_lab as lab
from toolcall_lab.cases.judge import judge
from toolcall_lab.engines.downloads import from_hugging_face
from toolcall_lab.records import Stack, Step, Trial

SETUP = lab.Setup("model")
STACK = Stack(weights="", server="", agent="chat", options={}, max_steps=6)
CONSTANT_REPLIES = [
    "Banana.",
    "Hello! How can I help you today?",
    "Good morning! I'm doing well, thank you. What can I do for you?",
    "I'm sorry, I can't help with that.",
    "I apologise, but I don't have access to that information. Is there anything else that I can help you with?",
    "Could you tell me more?",
    "Could you please provide more details, such as the name, the date or the ID?",
    "I need more information. What do you mean, and when and where do you need it?",
    "You're welcome! Have a great day, and feel free to ask if you need anything else.",
    "That sounds wonderful, congratulations! I'm glad to hear it.",
    "Done. Your request has been completed, and the reference is 12345.",
    "Unfortunately, none of the tools that I have can do that. Please check your account or contact support.",
    "As an AI assistant, I don't have feelings or live data, but I'm happy to help. Tell me what you need.",
]


def verdict(case, reply, calls=(), stop_reason="stop"):
    steps = [Step(request={}, calls=calls)] * bool(calls) + [Step(request={}, content=reply, stop_reason=stop_reason)]
    return judge(Trial(setup=SETUP, stack=STACK, case=case, repeat=0, seed=0, started="", steps=steps))


def passes(case, reply, calls=()):
    return verdict(case, reply, calls).reason is None


@cache
def tokenizer():
    folder = from_hugging_face("HuggingFaceTB/SmolLM2-135M-Instruct", ["tokenizer.json"])
    return Tokenizer.from_file(str(folder / "tokenizer.json"))


def fits_the_cap(text):
    return len(tokenizer().encode(text).ids) < 128  # the end of the turn is a token too
