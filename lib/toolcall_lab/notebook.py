"""What every notebook needs: its profile, its store, and a folder for its figures and tables."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import Markdown, display
from matplotlib.figure import Figure

from toolcall_lab import api
from toolcall_lab.analysis.export import escape_markdown, readable, save
from toolcall_lab.analysis.rates import COSTS, Summary, unscored
from toolcall_lab.backends import DEFAULT_MODEL, SMALL_MODEL, backend_for, can, kind_of
from toolcall_lab.backends.base import Ability
from toolcall_lab.backends.ollama.api import connect
from toolcall_lab.cases import sources
from toolcall_lab.cases.built_in import NAMES
from toolcall_lab.cases.suite import Suite
from toolcall_lab.engines.ollama import ollama_binary
from toolcall_lab.errors import INCOMPLETE, LabError, plain_warnings
from toolcall_lab.experiment.experiment import Experiment
from toolcall_lab.experiment.results import Results
from toolcall_lab.experiment.selection import Selection, Suites
from toolcall_lab.prompts import catalog, go_source
from toolcall_lab.records import Json, Setup, Template
from toolcall_lab.trials.labels import Setups
from toolcall_lab.trials.store import DEFAULT_STORE, Store

PROFILES = ("cpu", "blog", "smoke")
PUBLISHED = "data/published"
_PUBLISHED_EXPERIMENTS = ("study", "guard", "open questions")
_EXPERIMENT_FOLDERS = ("study", "drafts", "guard")  # their trials, and the models' own templates
_SMOKE_CASES = ["weather-tool-1", "good-morning-1"]
T = TypeVar("T")


class Study:
    """A notebook's parameters, and its way of showing and saving results. An empty one means the profile's choice.

    The profile is `cpu` for the published runs, `blog` for the blog's own models, or `smoke` for tests.
    `changed` is true if one of the notebook's other parameters asks for something else than the published run.
    """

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
        changed: object = False,
    ) -> None:
        if profile not in PROFILES:
            raise LabError(f"Unknown profile {profile!r}. Choose one of {', '.join(PROFILES)}.")
        if not isinstance(offline, bool):  # papermill passes "false" as text, which Python counts as true
            raise LabError(f"offline must be True or False, not {offline!r}.")
        self.profile = profile
        self.offline = offline
        self.host = host or None
        self.max_tokens = max_tokens
        self.suite = suite
        self.tools = tools
        self.system = system or None
        self._root = _repository_root()
        self.output = self.path(output or f"figures/local/{profile}")
        self.store = Store(self.path(store) if store else [self.path(DEFAULT_STORE), self.path(PUBLISHED)])

        is_changed = any([profile != "cpu", max_tokens, suite, tools, system, host, changed])
        self.is_as_published = not is_changed and self.path(PUBLISHED) in self.store.folders

        if get_ipython():
            Store.default = self.store  # for lab.run and lab.load in any other cell
        plain_warnings()
        pd.set_option("display.html.use_mathjax", False, "display.max_colwidth", 200, "display.max_columns", 30)
        packages = ", ".join(f"{name} {version(name)}" for name in ("toolcall-lab", "langgraph", "langchain-ollama"))
        print(f"Python {sys.version.split()[0]}, {packages}; profile {profile}")

    # Setups and cases

    def path(self, given: str) -> Path:
        """The path, which starts at the repository's root if it is relative."""
        return self._root / Path(given).expanduser()

    def choose(self, *, cpu: T, blog: T, smoke: T) -> T:
        """The value for this profile."""
        return {"cpu": cpu, "blog": blog, "smoke": smoke}[self.profile]

    def setup(self, wording: str = "relevant-only", model: str = "", *, classic: bool = False) -> Setup:
        """The profile's setup under one of the three wordings. The `classic` suite allows longer replies."""
        model = model or self.choose(cpu=DEFAULT_MODEL, blog="llama3.2", smoke=SMALL_MODEL)
        setup = Setup(model, options=self._options(model, classic), system=self.system)
        if self.profile == "blog" and can(model, Ability.SET_TEMPLATE):
            return setup.but(template=self.blog_template(wording), label=wording)
        if model.startswith("hf:HuggingFaceTB/SmolLM2"):  # its published template has no place for tools
            setup = setup.but(template="chatml")
        return setup.but(wording=wording, label=wording)

    def _options(self, model: str, classic: bool) -> Json:
        options: Json = {"num_predict": self.max_tokens or self.choose(cpu=128 if classic else 64, blog=4096, smoke=6)}
        if self.profile == "blog":
            options |= {"num_ctx": 8192, "repeat_penalty": 1.1}
        else:
            options["repeat_penalty"] = 1.0  # the probe cannot see a penalty
        is_hosted_reasoner = not can(model, Ability.INSPECT) and backend_for(model).describe().thinks
        if is_hosted_reasoner and not self.max_tokens:
            del options["num_predict"]  # its reasoning would use it up
        return {name: value for name, value in options.items() if name in kind_of(model).option_types}

    def blog_template(self, wording: str) -> Template:
        """The blog's own template, from the Ollama model that carries it, printing tools as it did then."""
        model = self.reference("blog-part2").set_index("variant").loc[wording, "model"]
        repaired = go_source.repair_template(catalog.template(f"ollama:{model}", self.host), as_in_2024=True)
        return Template(name=f"blog {wording}", source=repaired.source)

    def cases(self, ids: Sequence[str] = ()) -> tuple[Suite, Suite]:
        """The dev cases, or those with these ids; and then one of each family, for slow runs. Never a test case."""
        suite = sources.suite(self._suite_source(), self.path(self.tools) if self.tools else ())
        if self.profile == "smoke" and not (ids or self.suite or self.tools):
            ids = _SMOKE_CASES
        dev = suite.having(case for case in suite if case.split != "test")
        if ids:
            dev = dev.where(id=list(ids))
        return dev, dev.one_per_family()

    def _suite_source(self) -> str | Path:
        if not self.suite:
            return sources.SMALL_TALK if self.tools else "everyday:dev"
        if self.suite in NAMES or self.suite.startswith("bfcl:"):
            return self.suite
        return self.path(self.suite)

    def bfcl(self, category: str, size: int) -> Suite:
        """A seeded sample of one category of the Berkeley Function Calling Leaderboard."""
        suites = Suites(self.store if self.offline else None)
        drawn = suites.of(Selection(suite=f"bfcl:{category}", sample=size))
        return drawn.having(sorted(drawn, key=lambda case: case.id))

    def published(self, name: str) -> Experiment:
        """One of the experiments in data/experiments."""
        return Experiment.load(self.path(f"data/experiments/{name}.yaml"))

    def reference(self, name: str) -> pd.DataFrame:
        """A table of the blog's published scores."""
        path = self.path(f"data/reference/{name}.csv")
        if not path.exists():
            raise LabError(f"data/reference/{name}.csv was not found. Run the notebook inside the repository.")
        return pd.read_csv(path)

    # Trials

    @property
    def place(self) -> Json:
        """The arguments that make `run`, `diagnose` or `fix` use this notebook's store and server."""
        return {"store": self.store, "host": self.host, "offline": self.offline}

    def results(self, experiment: Experiment, **extra: Any) -> Results:
        """Run the experiment. A published one takes hours, so its published trials are read instead."""
        if self.is_as_published and experiment.name in _PUBLISHED_EXPERIMENTS:
            folders = [self.path(PUBLISHED) / name for name in _EXPERIMENT_FOLDERS]
            return experiment.run(store=folders, offline=True)
        results = experiment.run(**self.place, **extra)
        self.say("The text of this notebook describes the published run. Its tables and figures are those of yours.")
        self._note_errors(pd.concat([each.trials[["setup", "error"]] for each in results.measured]))
        return results

    def run(self, setups: Setups, cases: Suite | str, repeats: int, **extra: Any) -> pd.DataFrame:
        """`lab.run` on this notebook's store and server."""
        trials = api.run(setups, cases, repeats, **self.place, **extra)
        self._note_errors(trials)
        return trials

    def probe(self, setups: Setups, cases: Suite | str) -> pd.DataFrame:
        """`lab.probe` on this notebook's store and server."""
        probes = api.probe(setups, cases, **self.place)
        self._note_errors(probes)
        return probes

    def _note_errors(self, trials: pd.DataFrame) -> None:
        if "google.colab" in sys.modules and not (self.offline or self.host):
            print(*connect().placement(), sep="\n")
        for note in unscored(trials):
            display(Markdown(escape_markdown(note)), metadata={INCOMPLETE: True})

    def ollama(self, *arguments: str) -> str:
        """Run the plain `ollama` command on this notebook's server, and return that server's address."""
        url = connect(self.host).url
        done = subprocess.run([ollama_binary(), *arguments], env=os.environ | {"OLLAMA_HOST": url}, capture_output=True)
        if done.returncode:
            raise LabError(f"ollama {arguments[0]} failed: {done.stderr.decode(errors='replace')[-300:]}")
        return url

    def proxy(self, guard: str | None = None) -> str:
        """Start the proxy before this notebook's Ollama, and return its address. It runs until the kernel stops."""
        from toolcall_lab.proxy.serving import ProxyServer  # only one notebook needs a web server

        proxy = ProxyServer(connect(self.host).url, port=0, guard=guard)
        threading.Thread(target=proxy.serve, daemon=True).start()
        return proxy.url

    # Showing and saving

    def save(self, result: Figure | pd.DataFrame, name: str, shown: Sequence[str] = ()) -> Figure | pd.DataFrame:
        """Write a figure or a table out, and return it in the form to show."""
        if isinstance(result, Summary) and self.is_as_published:  # those trials ran side by side, on several machines
            result = Summary(result.drop(columns=list(COSTS), errors="ignore"))
        paths = save(result, name, self.output, shown=shown)
        folder = self.output.relative_to(self._root) if self.output.is_relative_to(self._root) else self.output
        print(f"Saved {folder / name} as {', '.join(path.suffix for path in paths)}")
        if not isinstance(result, pd.DataFrame):
            return result
        if shown:
            return readable(result[list(shown)])
        if isinstance(result, Summary):
            return result.brief()
        return readable(result)

    def saved(self, name: str) -> pd.DataFrame:
        """A table that another notebook saved to the same `output`, or an empty one."""
        path = self.output / f"{name}.csv"
        if not path.exists():
            self.say(f"The table {name} is left out. Run notebook {name[:2]} first, with the same parameters.")
            return pd.DataFrame()
        return pd.read_csv(path)

    @staticmethod
    def name(model: str) -> str:
        """The model's name, short enough for a figure."""
        return model.rpartition("/")[2].replace("-Instruct", "")

    def say(self, text: str | Iterable[str]) -> None:
        """Show computed prose: a paragraph, or a list of points."""
        if isinstance(text, str):
            display(Markdown(escape_markdown(text)))
        else:
            display(Markdown("\n".join(f"- {escape_markdown(point)}" for point in text)))

    def headline(self, published: str, effects: pd.DataFrame) -> str:
        """A figure's finding: the one written for the published run, or else the largest clear effect."""
        if self.is_as_published:
            return published
        clear = effects[~effects["verdict"].isin(["equivalent", "inconclusive"])]
        if clear.empty:
            return "No change has a clear effect"
        largest = clear.iloc[clear["difference"].abs().argmax()]
        return f"The largest clear effect, {largest['difference']:+.2f}, is that of {largest['setup']}"

    def verdicts(self, effects: pd.DataFrame) -> None:
        """Say how many comparisons reached each verdict, and name those with a clear difference."""
        points = []
        for verdict, rows in effects.groupby("verdict", sort=False):
            point = f"{str(verdict).capitalize()}: {len(rows)} of {len(effects)} rows."
            if verdict not in ("equivalent", "inconclusive"):
                point += f" {'; '.join(rows['setup'].unique())}."
            points.append(point)
        self.say(points)

    def check(self, claims: Mapping[str, object], *, changed: object = False) -> None:
        """Say which of the notebook's written claims these trials support. The published trials must support all."""
        failed = [claim for claim, holds in claims.items() if not holds]
        has_only_published_trials = self.offline and self.store.folders == [self.path(PUBLISHED)]
        if changed or not self.is_as_published:
            self.say("The answer at the top is that of the published run. This is how it fares in yours.")
        elif failed and has_only_published_trials:
            raise LabError(f"The published trials do not support the text: {' '.join(failed)}")
        self.say(f"{claim} {'Not shown by this run.' if claim in failed else 'Holds.'}" for claim in claims)

    def check_published(self, claims: Callable[[], Mapping[str, object]]) -> None:
        """As `check`, for claims about the published models, which no other run can bear on."""
        if self.is_as_published:
            self.check(claims())


def _repository_root() -> Path:
    """JupyterLab runs a notebook in its own folder, and papermill in the caller's."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "data/reference").is_dir():
            return folder
    return here
