"""The guard's settings: the built-in ones, those of the model's family, and those that a user states."""

import os
from functools import cache
from pathlib import Path

from pydantic import Field, ValidationError, ValidationInfo, field_validator

from toolcall_lab.errors import LabError
from toolcall_lab.files import read_text
from toolcall_lab.files.yaml_reader import parse_yaml
from toolcall_lab.guard.request import MESSAGE
from toolcall_lab.records import Json, Message, Record

DEFAULT = "default"


class Settings(Record):
    """settings.yaml says what each one means."""

    threshold: float = Field(ge=0, le=1)
    doubt_for_guess: float = Field(ge=1)
    guess_may_read: bool
    note_to_check_guess: str
    guess_turns: tuple[Message, ...]
    look_up: bool
    note_to_look_up: str
    reading_turns: tuple[Message, ...]
    note_to_ask: str
    note_to_decline: str
    note_to_reply: str
    note_to_use_words: str
    note_to_call_again: str
    instruction: str
    examples: tuple[Message, ...]
    sorting: bool
    sorting_turns: tuple[Message, ...]
    talk_examples: tuple[Message, ...]
    doubt_for_talk: float = Field(ge=1)
    task_first: bool
    note_to_name_task: str
    note_with_task: str
    nulls: bool
    note_on_nulls: str

    @field_validator("*")
    @classmethod
    def _notes_have_a_place_for_the_message(cls, value: object, info: ValidationInfo) -> object:
        if str(info.field_name).startswith("note_") and str(value).count(MESSAGE) != 1:
            raise ValueError(f"it must hold the word {MESSAGE} once, which stands for the last message")
        return value


def settings_of(given: str | Json, model: str = "") -> Settings:
    """Return the built-in settings for the model of this name, changed by those in a file or a dictionary."""
    stated = dict(stated_settings(given))
    stated.pop("name", None)  # it only labels a setup
    unknown = stated.keys() - Settings.model_fields.keys()
    if unknown:
        name = min(map(str, unknown))
        known = ", ".join(Settings.model_fields)
        raise LabError(f"The guard has no setting {name!r}. Remove it, or use one of: {known}.")
    try:
        return Settings.model_validate(_built_in("settings.yaml") | _of_family(model) | stated)
    except ValidationError as error:
        first = error.errors()[0]
        setting = ".".join(map(str, first["loc"]))
        raise LabError(f"The guard's {setting}: {first['msg']}.") from None


def stated_settings(given: str | Json) -> Json:
    """Return what a file or a dictionary changes in the built-in settings. A file's also has its `name`."""
    if given == DEFAULT:
        return {}
    if not isinstance(given, str):
        return given
    path = Path(given).expanduser()
    if not os.path.isfile(path):
        raise LabError(f"The guard {given[:200]!r} is neither `{DEFAULT}` nor a file.")
    settings = parse_yaml(read_text(path), path)
    if not isinstance(settings, dict):
        raise LabError(f"{path} must hold the guard's settings by name, such as `threshold: 0.3`.")
    return {"name": path.stem} | settings


def _of_family(model: str) -> Json:
    """A server may tell nothing of a model but its name, so the family is known by that."""
    for family in _built_in("families.yaml").values():
        if any(name in model.lower() for name in family["names"]):
            return family["settings"]
    return {}


@cache
def _built_in(file_name: str) -> Json:
    path = Path(__file__).with_name(file_name)
    return parse_yaml(read_text(path), path)
