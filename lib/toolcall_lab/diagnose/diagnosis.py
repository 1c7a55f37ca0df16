"""The result of a diagnosis: a short page in a notebook, and plain text anywhere else."""

import json
import textwrap
from dataclasses import dataclass, field

import pandas as pd
from jinja2 import Template

from toolcall_lab.analysis.export import printable, readable
from toolcall_lab.analysis.views import View
from toolcall_lab.records import Json

WIDTH = 110
_PAGE = """\
<h3>Cause: {{ cause }}</h3>
<p><b>What to do.</b> {{ advice }}</p>
<ul>{% for text in evidence %}<li>{{ text }}</li>{% endfor %}</ul>
{{ table | safe }}
<details><summary>One sample, layer by layer</summary><table>
{%- for layer, seen in layers.items() %}
<tr><th>{{ layer }}</th><td style="text-align:left;max-width:none">{{ seen }}</td></tr>
{%- endfor %}
</table></details>
<p><small>Brackets hold 95% intervals.</small></p>
{% if reproduction %}<details><summary>Reproduction</summary><pre>{{ reproduction }}</pre></details>{% endif %}
"""


@dataclass(repr=False)
class Diagnosis:
    """Why one request goes wrong, and what to do about it."""

    cause: str
    evidence: list[str]
    advice: str
    # What one sample held at each stage, from the tools' schemas to their execution.
    layers: dict[str, str] = field(default_factory=dict)
    reproduction: str = ""  # Markdown for a bug report
    interventions: pd.DataFrame = field(default_factory=pd.DataFrame)  # a row for each change that was tried

    def as_json(self) -> Json:
        return vars(self) | {"interventions": json.loads(self.interventions.to_json(orient="records"))}

    def __repr__(self) -> str:
        lines = [f"Cause: {self.cause}", textwrap.fill(f"What to do: {self.advice}", WIDTH, subsequent_indent="  ")]
        lines.append("\nEvidence (brackets hold 95% intervals)")
        lines += [_bullet(text) for text in self.evidence]
        if not self.interventions.empty:
            lines += ["\nOne change at a time", self._table().to_string(index=False)]
        lines.append("\nOne sample, layer by layer")
        lines += [_bullet(f"{layer}: {seen}") for layer, seen in self.layers.items()]
        return printable("\n".join(lines))

    def _repr_html_(self) -> str:
        table = "" if self.interventions.empty else self._table().to_html(index=False, border=0)
        page = Template(_PAGE, autoescape=True).render(vars(self), table=table)
        return View("", page)._repr_html_()

    def _table(self) -> pd.DataFrame:
        """Show the changes with no intervals: two that stand apart would seem to contradict a corrected p-value."""
        rows = self.interventions
        right = [f"{row.good} of {row.n}" if row.n else f"{row.probe:.2f} by the probe" for row in rows.itertuples()]
        return readable(rows.assign(right=right)[["factor", "change", "right", "p_value", "outcome"]])


def _bullet(text: str) -> str:
    return textwrap.fill(text, WIDTH, initial_indent="  - ", subsequent_indent="    ")
