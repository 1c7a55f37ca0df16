"""What every notebook needs: its profile, its store, and a place for its figures and tables."""

import os
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import Markdown, display
from matplotlib.figure import Figure

from toolcall_lab.analysis.compare import compare
from toolcall_lab.analysis.export import escape_markdown, readable, save
from toolcall_lab.analysis.rates import Summary, unscored
from toolcall_lab.api import probe, run
from toolcall_lab.backends import DEFAULT_MODEL, SMALL_MODEL, backend_for, kind_of
from toolcall_lab.backends.base import Ability
from toolcall_lab.backends.ollama.api import connect
from toolcall_lab.cases import sources
from toolcall_lab.cases.built_in import NAMES, built_in
from toolcall_lab.cases.suite import Suite
from toolcall_lab.engines.ollama import ollama_binary
from toolcall_lab.errors import INCOMPLETE, LabError, plain_warnings
from toolcall_lab.experiment.plan import Plan
from toolcall_lab.prompts import catalog, go_source
from toolcall_lab.records import Json, Setup, Template
from toolcall_lab.trials.labels import Setups
from toolcall_lab.trials.settings import RunSettings
from toolcall_lab.trials.store import DEFAULT_STORE, Store

PROFILES = ("cpu", "blog", "smoke")
PUBLISHED = "data/published"
T = TypeVar("T")


class Study:
    """Takes a notebook's parameters. An empty one means the profile's own choice."""

    def __init__(
        self,
        profile: str = "cpu",
        *,
        offline: bool = False,
        store: str = "",
        output: str = "",
        host: str = "",
        max_tokens: int = 0,
        suite: str = "",
        tools: str = "",
        system: str = "",
    ) -> None:
        if profile not in PROFILES:
            raise LabError(f"Unknown profile {profile!r}. Choose one of {', '.join(PROFILES)}.")
        if not isinstance(offline, bool):  # papermill passes "false" as text, which Python counts as true
            raise LabError(f"offline must be True or False, not {offline!r}.")
        self.profile, self.offline, self.host, self.max_tokens = profile, offline, host or None, max_tokens
        self.suite, self.tools, self.system = suite, tools, system or None
        self._is_changed = any([profile != "cpu", max_tokens, suite, tools, system])
        # JupyterLab runs a notebook in its own folder, and papermill in the caller's.
        here = Path.cwd()
        self._root = next((path for path in (here, *here.parents) if (path / "data/reference").is_dir()), here)
        default = [self._root / DEFAULT_STORE, self._root / PUBLISHED]
        self.store = Store(self.path(store) if store else default)
        if get_ipython():
            Store.default = self.store  # for lab.run and lab.load in any other cell
        self.output = self.path(output or f"figures/local/{profile}")
        plain_warnings()
        pd.set_option("display.html.use_mathjax", False, "display.max_colwidth", 200, "display.max_columns", 30)
        packages = ", ".join(f"{name} {version(name)}" for name in ("toolcall-lab", "langgraph", "langchain-ollama"))
        print(f"Python {sys.version.split()[0]}, {packages}; profile {profile}")

    def path(self, given: str) -> Path:
        """A relative one starts at the repository's root."""
        return self._root / Path(given).expanduser()

    def _shown(self, path: Path) -> Path:
        return path.relative_to(self._root) if path.is_relative_to(self._root) else path

    @property
    def place(self) -> Json:
        """The arguments that make `diagnose` or `fix` use this study's store and server."""
        return {"store": self.store, "host": self.host, "offline": self.offline}

    def choose(self, *, cpu: T, blog: T, smoke: T) -> T:
        return {"cpu": cpu, "blog": blog, "smoke": smoke}[self.profile]

    def setup(self, wording: str = "relevant-only", model: str = "", *, classic: bool = False) -> Setup:
        """The profile's starting point under one of the three stances, for the classic suite or any other."""
        options: Json = {"num_predict": self.max_tokens or self.choose(cpu=128 if classic else 64, blog=4096, smoke=6)}
        model = model or self.choose(cpu=DEFAULT_MODEL, blog="llama3.2", smoke=SMALL_MODEL)
        if self.profile == "blog":
            options |= {"num_ctx": 8192, "repeat_penalty": 1.1}
        else:
            options["repeat_penalty"] = 1.0  # the probe cannot see a penalty
        options = {name: value for name, value in options.items() if name in kind_of(model).option_types}
        if (
            not self.max_tokens
            and Ability.INSPECT not in kind_of(model).abilities
            and backend_for(model).describe().thinks
        ):
            del options["num_predict"]  # its reasoning would use it up
        if self.profile == "blog" and Ability.SET_TEMPLATE in kind_of(model).abilities:
            return Setup(
                model, template=self.blog_template(wording), options=options, system=self.system, label=wording
            )
        # The published trials name their template, and offline a setup is matched as it was stated.
        template = "chatml" if model.startswith("hf:HuggingFaceTB/SmolLM2") else None
        return Setup(model, template=template, wording=wording, options=options, system=self.system, label=wording)

    def blog_template(self, stance: str) -> Template:
        """The blog's own template, from the Ollama model that carries it, printing tools as it did then."""
        model = self.reference("blog-part2").set_index("variant").loc[stance, "model"]
        repaired = go_source.repair_template(catalog.template(f"ollama:{model}", self.host), as_in_2024=True)
        return Template(name=f"blog {stance}", source=repaired.source)

    def everyday(self, cases: Sequence[str] = ()) -> tuple[Suite, Suite]:
        """The dev cases to probe, or those named, and the fixed subset to sample. Never a test case."""
        dev = built_in("everyday:dev")
        if unknown := set(cases) - {case.id for case in dev}:
            raise LabError(f"These are not ids of dev cases: {', '.join(sorted(unknown))}.")
        if cases or self.profile == "smoke":
            dev = dev.where(id=list(cases) or ["weather-tool-1", "good-morning-1"])
        return dev, dev.one_per_family()

    def cases(self, ids: Sequence[str] = ()) -> tuple[Suite, Suite]:
        """As `everyday`, but of the study's own suite or tools, if it has any."""
        if not (self.suite or self.tools):
            return self.everyday(ids)
        source = self.suite if self.suite in NAMES or self.suite.startswith("bfcl:") else self.path(self.suite)
        own = sources.suite(source if self.suite else "small-talk", self.path(self.tools) if self.tools else ())
        own = own.having(case for case in (own.where(id=list(ids)) if ids else own) if case.split != "test")
        return own, own.one_per_family()

    def bfcl(self, category: str, size: int) -> Suite:
        return sources.bfcl_sample(f"bfcl:{category}", size, self.store if self.offline else None)

    def ollama(self, *arguments: str) -> str:
        """Run the plain `ollama` command on this study's server, and return that server's address."""
        url, binary = connect(self.host).url, ollama_binary()
        done = subprocess.run([binary, *arguments], env=os.environ | {"OLLAMA_HOST": url}, capture_output=True)
        if done.returncode:
            raise LabError(f"ollama {arguments[0]} failed: {done.stderr.decode(errors='replace')[-300:]}")
        return url

    def run(self, setups: Setups, cases: Suite | str, repeats: int, **extra: Any) -> pd.DataFrame:
        trials = run(setups, cases, repeats, **self.place, **extra)
        return self._noting_errors(trials)

    def probe(self, setups: Setups, cases: Suite | str) -> pd.DataFrame:
        return self._noting_errors(probe(setups, cases, **self.place))

    def _noting_errors(self, trials: pd.DataFrame) -> pd.DataFrame:
        if "google.colab" in sys.modules and not (self.offline or self.host):
            print(*connect().placement(), sep="\n")
        for note in unscored(trials):
            display(Markdown(escape_markdown(note)), metadata={INCOMPLETE: True})
        return trials

    def effects(self, trials: pd.DataFrame, probes: pd.DataFrame, baseline: str, factor: str) -> pd.DataFrame:
        """Both kinds of evidence against one baseline, ready for `plot_effects`."""
        sampled = compare(trials, baseline, by="family").assign(panel="Sampled: passes the strict checks")
        probed = compare(probes, baseline, by="family").assign(panel="Probed: calls only when it should")
        # More missed calls and fewer unwanted ones cancel out in both of those.
        eagerness = compare(probes, baseline, by="family", value="p_call", verdicts=("more calls", "fewer calls"))
        eagerness["panel"] = "Probed: calls at all"
        return pd.concat([sampled, probed, eagerness], ignore_index=True).assign(factor=factor)

    def plan(self, name: str = "plan", *, changed: object = False) -> Plan | None:
        """The planned comparisons, on their published trials: they take hours, so no notebook runs them.

        None once a parameter asks for an experiment, a server or a store of one's own.
        """
        if self._is_changed or changed or self.host or self.path(PUBLISHED) not in self.store.folders:
            return None
        return Plan(self._root / f"data/{name}.yaml", self._planned)

    @cached_property
    def _planned(self) -> RunSettings:
        return RunSettings(Store(self._root / PUBLISHED / "experiments"), offline=True)

    def reference(self, name: str) -> pd.DataFrame:
        """A table of the blog's published scores."""
        path = self._root / "data/reference" / f"{name}.csv"
        if not path.exists():
            raise LabError(f"data/reference/{name}.csv was not found. Run the notebook inside the repository.")
        return pd.read_csv(path)

    def save(self, result: Figure | pd.DataFrame, name: str, shown: Sequence[str] = ()) -> Figure | pd.DataFrame:
        """Write it out, and return it in the form to show."""
        paths = save(result, name, self.output, shown=shown)
        print(f"Saved {self._shown(self.output) / name} as {', '.join(path.suffix for path in paths)}")
        if not isinstance(result, pd.DataFrame):
            return result
        if shown:
            return readable(result[list(shown)])
        return result.brief() if isinstance(result, Summary) else readable(result)

    def saved(self, name: str) -> pd.DataFrame:
        """A table that another notebook saved to the same `output`."""
        if not (path := self.output / f"{name}.csv").exists():
            self.say(f"The table {name} is left out. Run notebook {name[:2]} first, with the same parameters.")
            return pd.DataFrame()
        self.say(f"The table {name} is read from {self._shown(self.output)}.")
        return pd.read_csv(path)

    @staticmethod
    def name(model: str) -> str:
        """Short enough for a figure."""
        return model.rpartition("/")[2].replace("-Instruct", "")

    def check(self, claims: Mapping[str, object], *, changed: object = False) -> None:
        """Say which of a notebook's written claims these trials support. The published ones must support all.

        `changed` is true if a parameter that the study does not know has altered the experiment.
        """
        is_changed = self._is_changed or changed
        is_published = not is_changed and self.offline and self.store.folders == [self.path(PUBLISHED)]
        if is_published and (failed := [claim for claim, holds in claims.items() if not holds]):
            raise LabError(f"The published trials do not support the text: {' '.join(failed)}")
        if is_changed:
            self.say("The answer at the top is that of the published run. This is how it fares in yours.")
        self.say(f"{claim} {'Holds.' if holds else 'Not shown by this run.'}" for claim, holds in claims.items())

    def verdicts(self, effects: pd.DataFrame) -> None:
        """Say, for each panel of an effects table, which of its rows reach each verdict."""
        self.say(
            f"{panel}. "
            + " ".join(
                f"{str(verdict).capitalize()}: {'; '.join(rows['setup'])}."
                for verdict, rows in own.groupby("verdict", sort=False)
            )
            for panel, own in effects.groupby("panel", sort=False)
        )

    def say(self, text: str | Iterable[str]) -> None:
        """Show computed prose: a paragraph, or a list of points."""
        if isinstance(text, str):
            display(Markdown(escape_markdown(text)))
        else:
            display(Markdown("\n".join(f"- {escape_markdown(point)}" for point in text)))
