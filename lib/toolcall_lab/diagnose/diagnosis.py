"""A diagnosis: a short page in a notebook, and plain text anywhere else."""

import json
import textwrap
from dataclasses import dataclass, field
from html import escape

import pandas as pd

from toolcall_lab.analysis.export import printable, readable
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
        """With no intervals: two that stand apart would seem to contradict a p-value corrected for many tests."""
        rows = self.interventions
        right = [f"{row.good} of {row.n}" if row.n else f"{row.probe:.2f} by the probe" for row in rows.itertuples()]
        table = rows.assign(right=right).astype({"p_value": float})
        return readable(table[["factor", "change", "right", "p_value", "outcome"]])

    def __repr__(self) -> str:
        def points(texts: list[str]) -> str:
            return "\n".join(
                textwrap.fill(text, 110, initial_indent="  - ", subsequent_indent="    ") for text in texts
            )

        parts = [
            f"Cause: {self.cause}\n{textwrap.fill(f'What to do: {self.advice}', 110, subsequent_indent='  ')}",
            f"Evidence (brackets hold 95% intervals)\n{points(self.evidence)}",
            f"One change at a time\n{self._table().to_string(index=False)}" if len(self.interventions) else "",
            f"One sample, layer by layer\n{points([f'{layer}: {seen}' for layer, seen in self.layers.items()])}",
        ]
        return printable("\n\n".join(filter(None, parts)))

    def _repr_html_(self) -> str:
        left = 'style="text-align:left;max-width:none"'
        rows = "".join(
            f"<tr><th>{layer}</th><td {left}>{escape(seen)}</td></tr>" for layer, seen in self.layers.items()
        )
        script = f"<details><summary>Minimal reproduction</summary><pre>{escape(self.reproduction)}</pre></details>"
        parts = [
            f"<h3>Cause: {self.cause}</h3><p><b>What to do.</b> {escape(self.advice)}</p>",
            f"<ul>{''.join(f'<li>{escape(text)}</li>' for text in self.evidence)}</ul>",
            self._table().to_html(index=False, border=0) if len(self.interventions) else "",
            f"<details><summary>One sample, layer by layer</summary><table>{rows}</table></details>",
            "<p><small>Brackets hold 95% intervals.</small></p>",
            script if self.reproduction else "",
        ]
        return View("", "".join(parts))._repr_html_()
