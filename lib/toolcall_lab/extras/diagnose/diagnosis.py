"""A diagnosis: a short page in a notebook, and plain text anywhere else."""

import json
import textwrap
from dataclasses import dataclass, field
from html import escape

import pandas as pd

from toolcall_lab.analysis.export import readable
from toolcall_lab.analysis.views import View
from toolcall_lab.records import Json


@dataclass(repr=False)
class Diagnosis:
    cause: str
    evidence: list[str]
    advice: str
    layers: dict[str, str]  # what was seen at each
    reproduction: str = ""  # Markdown
    interventions: pd.DataFrame = field(default_factory=pd.DataFrame)

    def as_json(self) -> Json:
        return vars(self) | {"interventions": json.loads(self.interventions.to_json(orient="records"))}

    def _table(self) -> pd.DataFrame:
        table = readable(self.interventions.drop(columns="good").astype({"probe": float, "p_value": float}))
        return table.rename(columns={"probe": "probe: right decision", "rate": "sampled: right"})

    def __repr__(self) -> str:
        def points(texts: list[str]) -> str:
            return "\n".join(
                textwrap.fill(text, 110, initial_indent="  - ", subsequent_indent="    ") for text in texts
            )

        parts = [
            f"Cause: {self.cause}",
            f"Evidence (brackets hold 95% intervals)\n{points(self.evidence)}",
            f"Layers\n{points([f'{layer}: {seen}' for layer, seen in self.layers.items()])}",
            f"One change at a time\n{self._table().to_string(index=False)}" if len(self.interventions) else "",
            f"What to do\n{points([self.advice])}",
        ]
        return "\n\n".join(filter(None, parts))

    def _repr_html_(self) -> str:
        left = 'style="text-align:left;max-width:none"'
        rows = "".join(
            f"<tr><th>{layer}</th><td {left}>{escape(seen)}</td></tr>" for layer, seen in self.layers.items()
        )
        script = f"<details><summary>Minimal reproduction</summary><pre>{escape(self.reproduction)}</pre></details>"
        parts = [
            f"<h3>Cause: {self.cause}</h3><p><b>What to do.</b> {escape(self.advice)}</p>",
            f"<ul>{''.join(f'<li>{escape(text)}</li>' for text in self.evidence)}</ul><table>{rows}</table>",
            self._table().to_html(index=False, border=0) if len(self.interventions) else "",
            "<p><small>Brackets hold 95% intervals.</small></p>",
            script if self.reproduction else "",
        ]
        return View("", "".join(parts))._repr_html_()
