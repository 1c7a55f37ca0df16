"""`fix`: from a setup and cases to a tested winner, or to the news that none was found."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

from toolcall_lab.errors import LabError
from toolcall_lab.records import Setup
from toolcall_lab.repair import modelfile
from toolcall_lab.repair.candidates import space_for
from toolcall_lab.repair.card import Fix
from toolcall_lab.repair.experiments import Experiments
from toolcall_lab.repair.search import Search, split
from toolcall_lab.serving.server import TIMEOUT_SECONDS
from toolcall_lab.trials import frames, suites
from toolcall_lab.trials.store import DEFAULT_STORE, Folders, Store


def fix(
    model: Setup | str,
    suite: suites.Suite | str | Path = "everyday",
    tools: Any = (),
    *,
    out: str | Path | None = None,
    minutes: float = 45,
    store: Folders | Store = DEFAULT_STORE,
    host: str | None = None,
    timeout: float = TIMEOUT_SECONDS,
    offline: bool = False,
) -> Fix:
    """Search wordings and layouts for `minutes` of model time, then test the winner on held-out cases.

    The card and, if a fix was found, a Modelfile are written to `out`. The same call resumes.
    """
    [before] = frames.labelled((Setup(model) if isinstance(model, str) else model).but(label="before"))
    if before.agent != "chat":
        raise LabError("A fix is installed as an Ollama template, so it needs the chat style.")
    if not 0 < minutes < float("inf"):
        raise LabError(f"The budget must be above 0 minutes, not {minutes}.")
    dev, test = split(suites.suite(suite, tools))
    if out:
        modelfile.check_folder(Path(out).expanduser())
    experiments = Experiments(store if isinstance(store, Store) else Store(store), host, timeout, offline)
    served = experiments.model(before.model)
    space = space_for(before, served)
    layout = "{desc}: {percentage:3.0f}% of the budget|{bar}| [{elapsed}]"
    with tqdm(total=60 * minutes, desc="Searching", bar_format=layout, disable=offline) as bar:
        search = Search(experiments, space, dev, 60 * minutes, bar)
        recipe = search.best(space.before)
    result = Fix(space.before, pd.DataFrame(search.rows), search.spent / 60, search.ran_out)
    if recipe:
        after = space.setup(recipe).but(label="after")
        trials = frames.run(
            [space.before, after], test, 1, store=experiments.store, host=host, timeout=timeout, offline=offline
        )
        experiments.require_whole(trials)
        inputs, own = {case.input_digest for case in test}, {trial.stack.digest for trial in trials["trial"]}
        tested = [trial for trial in experiments.store if trial.case.input_digest in inputs]
        earlier = {trial.stack.digest for trial in tested if trial.setup.label == "after"} - own
        result = replace(result, after=after, about=recipe.about, trials=trials, earlier_winners=len(earlier))
    if out:
        modelfile.write(result, Path(out).expanduser(), served)
    return result
