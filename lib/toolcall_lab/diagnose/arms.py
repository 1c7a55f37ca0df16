"""The changes worth trying on a failing setup, each of one factor."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from toolcall_lab.agent.styles import STYLES
from toolcall_lab.backends import backend_for
from toolcall_lab.backends.base import NATIVE, Ability, Backend
from toolcall_lab.backends.options import NO_PENALTIES
from toolcall_lab.families.family import recognise
from toolcall_lab.prompts import catalog, go_source
from toolcall_lab.records import Case, Message, Setup, Stack, Template, Trial, Wording

CHAT_TOKENS = 64  # enough to see whether a reply chats, refuses or calls
_PLAIN_SYSTEM = Message(role="system", content="You are a helpful assistant.")


class Arm(NamedTuple):
    factor: str | None  # None for a rival setup, which may differ in any
    change: str
    setup: Setup
    case: Case
    detail: str = ""  # for the advice, if this is the cure
    shows_in_probe: bool = True


def template_in_force(setup: Setup, stack: Stack, model: Backend | None, host: str | None) -> Template | None:
    """None where the server builds the prompt with code of its own, or cannot be asked."""
    if stack.template == NATIVE and not setup.template:
        native = model.describe().template if model and not model.describe().parsed_by_code else None
        is_usable = native and (native.language == "go" or STYLES[stack.agent].raw)
        return native.model_copy(update={"name": "own copy"}) if native and is_usable else None
    tuned = catalog.wording(setup.wording).template if setup.wording else None
    chosen = setup.template or (stack.template if stack.template in catalog.TEMPLATES else tuned)
    return catalog.template(chosen, host) if chosen else None


def arms(
    trials: Sequence[Trial], model: Backend | None, template: Template | None, against: Sequence[Setup]
) -> list[Arm]:
    """In the order in which they are tried: the cheapest to adopt comes first."""
    setup, stack, case = trials[0].setup, trials[0].stack, trials[0].case
    wording = catalog.wording(setup.wording or stack.wording) if stack.wording else None
    # Changing a wording would otherwise also change the template and the options that come with it.
    held = setup.but(agent=stack.agent, options=(wording.options if wording and stack.marker else {}) | setup.options)
    if template:
        held = held.but(
            template=template.name if template.name in catalog.TEMPLATES and not setup.template else template
        )
    found = [*_sampler_arms(setup, trials), *_prompt_arms(held, case, wording, template, model)]
    if finer := model and model.finer_weights():
        found.append(Arm("quantization", f"the weights {finer}", held.but(model=finer), case))
    found += [Arm(None, other.label or other.model, other, case) for other in against]
    is_sampled = not setup.is_own and "temperature" not in backend_for(setup.model).refused_options({})
    if is_sampled and stack.options.get("temperature") != 0:  # last: it can hide another fault without removing it
        found.append(Arm("sampler", "temperature 0", setup.but(options={"temperature": 0}), case, shows_in_probe=False))
    return found


def _sampler_arms(setup: Setup, trials: Sequence[Trial]) -> Iterator[Arm]:
    options, case = trials[0].stack.options, trials[0].case
    changes = {name: neutral for name, neutral in NO_PENALTIES.items() if options.get(name, neutral) != neutral}
    was_cut = any(trial.steps[0].stop_reason == "length" for trial in trials)
    if was_cut and not setup.is_own and (case.expect_calls or options["num_predict"] != CHAT_TOKENS):
        changes["num_predict"] = max(4 * options["num_predict"], CHAT_TOKENS)
    for name, value in changes.items():
        change, is_penalty = f"{name} {value} instead of {options[name]}", name in NO_PENALTIES
        # The probe reads the model as it is with no penalty.
        yield Arm("sampler", change, setup.but(options={name: value}), case, shows_in_probe=is_penalty)
    for name in sorted(setup.options.keys() & {"format", "tool_choice"}):
        free = setup.model_copy(update={"options": {key: kept for key, kept in setup.options.items() if key != name}})
        yield Arm("sampler", f"no {name} constraint", free, case, shows_in_probe=False)


def _prompt_arms(
    held: Setup, case: Case, wording: Wording | None, template: Template | None, model: Backend | None
) -> Iterator[Arm]:
    reworded, replaced = held, ""
    if template and template.language == "go" and not wording:
        source, instruction = go_source.with_slot(template.source)
        wording = Wording(name="as in the template", instruction=instruction)
        if instruction:
            reworded = held.but(template=Template(name="own, reworded", source=source))
            replaced = f" That takes the place of the template's {instruction!r}"
    for name in ("relevant-only", "always-call" if case.expect_calls else "call-or-refuse"):
        if not (wording and wording.name == name):
            lead = "Add it to your agent's system prompt" if held.is_own else "It says"
            says = f' {lead}: "{catalog.wording(name).instruction}"'
            yield Arm("wording", f"the wording {name}", reworded.but(wording=name), case, says + replaced)
    turns = tuple(message for message in case.history if message.role != "system")
    if turns != case.history or (model and model.describe().system):
        yield Arm(
            "wording", "a plain system prompt", held, case.model_copy(update={"history": (_PLAIN_SYSTEM, *turns)})
        )
    takes_layouts = Ability.SET_TEMPLATE in backend_for(held.model).abilities and not STYLES[held.agent].briefing
    if template and takes_layouts and (family := recognise(template.source)):
        for name in family.layouts:
            if name != template.name:
                same_words = wording or Wording(name="none", instruction="")
                yield Arm("template", f"the template {name}", held.but(template=name, wording=same_words), case)


def differences(trials: Sequence[Trial], models: Sequence[Backend | None]) -> list[str]:
    """The factors in which two setups turned out to differ."""
    one, other = (trial.stack for trial in trials)
    told, other_told = (trial.setup.briefed(trial.case.messages) for trial in trials)
    lineages = [model and model.describe().lineage for model in models]
    is_requantized = one.quantization != other.quantization
    factors = {
        "model": lineages[0] != lineages[1] or (one.weights != other.weights and not is_requantized),
        "quantization": is_requantized,
        "wording": one.wording_digest != other.wording_digest or told != other_told,
        # A built-in template's digest covers the wording in it, so its name has to tell.
        "template": one.template != other.template
        or (one.template_digest != other.template_digest and one.wording_digest == other.wording_digest),
        "sampler": {**one.options, "stop": []} != {**other.options, "stop": []},
    }
    return [factor for factor, differs in factors.items() if differs]
