"""One question of an experiment: which setups meet which cases, and what is measured."""

from typing import Literal

from pydantic import Field

from toolcall_lab.errors import LabError
from toolcall_lab.records import Json, Kind, Record, Setup

BASELINE = "baseline"  # the arm that leaves a setup as it is
OPENING_TOKENS = 8  # enough to show whether a reply begins a call


class Comparison(Record):
    """Each of `arms` against one other arm.

    An arm is a setup's label, or changes that are joined by " + ", or a value of the cases' `tag`.
    """

    arms: tuple[str, ...] = Field(min_length=1)
    against: str | None = BASELINE  # None only measures the arms
    models: tuple[str, ...] = ()  # the setups to which the changes apply; by default all
    under: str = BASELINE  # changes that every arm has
    tag: str = ""  # the arms are values of this tag, so they meet different cases of the same families
    cases: str = ""  # a name among the experiment's cases; by default the first
    first: str = ""  # the cases that it had, if it was enlarged after its result was seen
    # A whole conversation; the first tokens of a reply; or one request for the chance that the reply opens a call.
    evidence: Literal["conversation", "opening", "probe"] = "conversation"
    measure: Literal["passes", "score", "decisions"] = "passes"  # of conversations; the others show only decisions
    repeats: int | None = None  # by default the experiment's
    options: Json = {}  # sampling options for every arm
    factor: str = ""  # what it is about, to select it by
    primary: bool = False  # these run first

    @property
    def looks(self) -> int:
        """How often its result was looked at. Each look takes its share of the 5% error rate."""
        return 2 if self.first else 1

    @property
    def kind(self) -> Kind:
        """The kind of trial that gives its evidence."""
        return "sample" if self.evidence == "conversation" else self.evidence

    @property
    def all_arms(self) -> tuple[str, ...]:
        """The arms to run, the one to compare with first."""
        return self.arms if self.against is None else (self.against, *self.arms)

    @property
    def setup_arms(self) -> tuple[str, ...]:
        """The arms that are setups. One setup meets all the values of a tag."""
        return (BASELINE,) if self.tag else self.all_arms

    def label_of(self, model: str, arm: str) -> str:
        """The label of an arm's setup, which names all its changes, as in "SmolLM3, answer-or-ask + 3 tools"."""
        if not model:  # the arm is a whole setup
            return arm
        changes = [name for name in (self.under, arm) if name != BASELINE]
        return f"{model}, {' + '.join(changes) or BASELINE}"

    def matches(self, wanted: Json) -> bool:
        """Whether each named field has that value, or one of a list of values."""
        for field, value in wanted.items():
            if not hasattr(self, field):
                raise LabError(f"A comparison has no field {field!r}. It has {', '.join(Comparison.model_fields)}.")
            choices = value if isinstance(value, list) else [value]
            if getattr(self, field) not in choices:
                return False
        return True

    def as_measured(self, setup: Setup, label: str) -> Setup:
        """The setup with this comparison's options, and cut short if only its opening is read."""
        setup = setup.but(options=self.options, label=label)
        if self.evidence == "opening":
            return setup.but(options={"num_predict": OPENING_TOKENS}, max_steps=1, label=label)
        return setup
