"""Tools, settings and drafts for the tests of the guard."""

import json
import math
import re

from toolcall_lab.records import Call, Step

PASS_ALL, HOLD_ALL = {"threshold": 0}, {"threshold": 1}


def tool(name, required=(), **properties):
    parameters = {"type": "object", "properties": properties, "required": list(required)}
    return {"type": "function", "function": {"name": name, "description": name, "parameters": parameters}}


TIDE = tool("tide", ["port"], port={"type": "string"}, days={"type": "integer"})
NEAREST = tool("nearest_port")


def says(text, **fields):
    return Step(request={}, content=text, **fields)


def calls(*named_arguments, chances=None):
    """A draft with these calls. A token has the chance that `chances` gives it, or else is all but certain."""
    made = tuple(Call(name=name, arguments=arguments) for name, arguments in named_arguments)
    if chances is None:
        return Step(request={}, calls=made)
    written = "".join(f"<tool_call>{json.dumps(each.as_json(), ensure_ascii=False)}</tool_call>" for each in made)
    return Step(request={}, calls=made, logprobs=tokens_of(written, chances))


def tokens_of(text, chances):
    tokens = re.findall(r"</?tool_call>|\w+|\W", text)
    return [(token, math.log(chances.get(token, 0.9999))) for token in tokens]
