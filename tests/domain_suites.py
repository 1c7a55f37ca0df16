"""What the tests of the suites `agents` and `unseen` share."""

import toolcall_lab as lab

CALL_KINDS = {"single", "choice", "parallel", "follow-up", "chain", "tool-error"}
NO_CALL_KINDS = {"no-tool", "missing-argument", "small-talk", "knowledge", "near-miss", "after-result"}


def gold_calls(steps):
    return [lab.Call(**made) for step in steps[:-1] for made in step]


def domain(case):
    return case.family.partition("-")[0]


def request(case):
    return [message.content for message in case.messages if message.role == "user"][-1]


def accepted(pattern):
    """Values that fit, with every alternative in at least one."""
    match pattern:
        case {"any_of": options}:
            return [value for option in options for value in accepted(option)]
        case {"contains": inner} | {"$loosely": inner} | {"$optional": inner} | {"$only": inner}:
            return accepted(inner)
        case dict():
            values = {name: accepted(inner) for name, inner in pattern.items()}
            first = {name: options[0] for name, options in values.items()}
            return [first] + [first | {name: value} for name, options in values.items() for value in options[1:]]
    return [pattern]


def spoilt(value, schema):
    """Copies with one value changed, or one optional argument invented."""
    if schema["type"] != "object":
        return [{"string": "zzz", "boolean": value is False, "array": ["zzz"]}.get(schema["type"], 987)]
    parts = schema["properties"].items()
    return [(value or {}) | {name: bad} for name, part in parts for bad in spoilt((value or {}).get(name), part)]
