"""The tool, the request and the scripted models that the tests of diagnosis share."""

from scripted import Reply, call

PORT = {"type": "object", "properties": {"port": {"type": "string"}}, "required": ["port"]}
TIDE = {"type": "function", "function": {"name": "tide_height", "description": "Tide height.", "parameters": PORT}}
CALL = '{"name":"tide_height","arguments":{"port":"Alder"}}'
EAGER = "Always answer with one function call."
ASK = ("Tide at Alder?", "tide_height")


def healthy(body):
    last = body["messages"][-1]
    wants_tide = last["role"] == "user" and "tide" in last["content"].lower()
    return call("tide_height", port="Alder") if wants_tide else Reply("Here you are.")


def failing_when(condition, reply=Reply("The tide is probably high.")):  # noqa: B008
    return lambda body: reply if condition(body) else healthy(body)


def text(diagnosis):
    return " ".join(diagnosis.evidence)


def whole_replies(server):
    return sum(body["options"]["num_predict"] > 1 for body in server.generations)
