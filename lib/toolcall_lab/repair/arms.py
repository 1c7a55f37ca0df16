"""The changes worth trying on a failing setup, each of one factor."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from toolcall_lab.errors import LabError
from toolcall_lab.prompting import go_source, library
from toolcall_lab.records import Case, Message, Setup, Stack, Template, Trial, Wording
from toolcall_lab.serving.models import Model
from toolcall_lab.trials.decision import NO_PENALTIES

_RELATED_LAYOUTS = [["chatml", "hermes"], ["llama3-bare", "llama3.1"], ["mistral"]]
CHAT_TOKENS = 64  # enough to see whether a reply chats, refuses or calls
_PLAIN_SYSTEM = Message(role="system", content="You are a helpful assistant.")


class Arm(NamedTuple):
    factor: str
    change: str
    setup: Setup
    case: Case


def template_in_force(setup: Setup, stack: Stack, model: Model | None, host: str | None) -> Template | None:
    """None where the server builds the prompt with code of its own, or cannot be asked."""
    if stack.template == "own" and not setup.template:
        return Template(name="own copy", source=model.shown["template"]) if model and not model.built_ins else None
    tuned = library.wording(setup.wording).template if setup.wording else None
    chosen = setup.template or (stack.template if stack.template in library.TEMPLATES else tuned)
    return library.template(chosen, host) if chosen else None


def arms(
    trials: Sequence[Trial], model: Model | None, template: Template | None, against: Sequence[Setup]
) -> list[Arm]:
    """In the order in which they are tried: the cheapest to adopt comes first."""
    setup, stack, case = trials[0].setup, trials[0].stack, trials[0].case
    wording = library.wording(setup.wording or stack.wording) if stack.wording else None
    # Changing a wording would otherwise also change the template and the options that come with it.
    held = setup.but(options=(wording.options if wording and stack.marker else {}) | setup.options)
    if template:
        held = held.but(
            template=template.name if template.name in library.TEMPLATES and not setup.template else template
        )
    found = [*_sampler_arms(setup, trials), *_prompt_arms(held, case, wording, template, model)]
    siblings = [held.but(model=name) for name in _finer_weights(setup.model, model)]
    found += [Arm("quantization", other.model, other, case) for other in siblings]
    found += [Arm("against", other.label or other.model, other, case) for other in against]
    if stack.options.get("temperature") != 0:  # last, since it can hide another fault without removing it
        found.append(Arm("sampler", "temperature 0", setup.but(options={"temperature": 0}), case))
    return found


def _sampler_arms(setup: Setup, trials: Sequence[Trial]) -> Iterator[Arm]:
    options, case = trials[0].stack.options, trials[0].case
    changes = {name: neutral for name, neutral in NO_PENALTIES.items() if options.get(name, neutral) != neutral}
    was_cut = any(trial.steps[0].stop_reason == "length" for trial in trials)
    if was_cut and (case.expect_calls or options["num_predict"] != CHAT_TOKENS):
        changes["num_predict"] = max(4 * options["num_predict"], CHAT_TOKENS)
    for name, value in changes.items():
        yield Arm("sampler", f"{name} {value} instead of {options[name]}", setup.but(options={name: value}), case)
    for name in setup.options.keys() & {"format", "tool_choice"}:
        free = setup.model_copy(update={"options": {key: own for key, own in setup.options.items() if key != name}})
        yield Arm("sampler", f"no {name} constraint", free, case)


def _prompt_arms(
    held: Setup, case: Case, wording: Wording | None, template: Template | None, model: Model | None
) -> Iterator[Arm]:
    reworded, replaced = held, ""
    if template and template.language == "go" and not wording:
        source, instruction = go_source.with_slot(template.source)
        wording = Wording(name="as in the template", instruction=instruction)
        if instruction:
            reworded, replaced = (
                held.but(template=Template(name="own, reworded", source=source)),
                f" for {instruction!r}",
            )
    for name in ("relevant-only", "always-call" if case.expect_calls else "call-or-refuse"):
        if not (wording and wording.name == name):
            yield Arm("wording", f"the wording {name}{replaced}", reworded.but(wording=name), case)
    turns = tuple(message for message in case.history if message.role != "system")
    if turns != case.history or (model and model.shown.get("system")):
        yield Arm(
            "wording", "a plain system prompt", held, case.model_copy(update={"history": (_PLAIN_SYSTEM, *turns)})
        )
    if template and held.agent != "react":
        own = library.layout_for(template.source)
        for name in next((layouts for layouts in _RELATED_LAYOUTS if own in layouts), []):
            if name != template.name:
                same_words = wording or Wording(name="none", instruction="")
                yield Arm("template", f"the template {name}", held.but(template=name, wording=same_words), case)


def _finer_weights(name: str, model: Model | None) -> list[str]:
    """The same model at the highest precision that the server already holds. Nothing is downloaded."""
    if model is None:
        return []

    with suppress(LabError, KeyError):
        family = model.name.partition(":")[0].casefold()
        listed = model.server.call("GET", "/api/tags")["models"]
        for entry in sorted(listed, key=lambda entry: -entry.get("size", 0)):
            if entry["name"].partition(":")[0].casefold() != family:
                continue
            other = Model(model.server, entry["name"], model.server.show(entry["name"]) or {})
            if other.weights == model.weights:  # the rest are smaller
                break
            if _identity(other) == _identity(model):
                tag = entry["name"].rpartition(":")[2]
                return [f"{name.rpartition(':')[0]}:{tag}" if name.startswith("hf:") else entry["name"]]
    return []


def _identity(model: Model | None) -> list[object]:
    """What two quantizations of one model have in common."""
    info = model.shown.get("model_info", {}) if model else {}
    return [info.get(f"general.{name}") for name in ("architecture", "parameter_count", "basename", "finetune")]


def differences(one: Stack, other: Stack, models: Sequence[Model | None]) -> list[str]:
    """The factors in which two setups turned out to differ."""
    is_requantized = one.quantization != other.quantization
    factors = {
        "model": _identity(models[0]) != _identity(models[1]) or (one.weights != other.weights and not is_requantized),
        "quantization": is_requantized,
        "wording": one.wording_digest != other.wording_digest,
        # A built-in template's digest covers the wording in it, so its name has to tell.
        "template": one.template != other.template
        or (one.template_digest != other.template_digest and one.wording_digest == other.wording_digest),
        "sampler": {**one.options, "stop": []} != {**other.options, "stop": []},
    }
    return [factor for factor, differs in factors.items() if differs]
