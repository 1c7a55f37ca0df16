"""Text that shows as HTML in a notebook, and as plain text anywhere else."""

import re
from dataclasses import dataclass
from html import escape

from toolcall_lab.analysis.escaping import printable
from toolcall_lab.parsing.tokens import ENDS, MARKUP

SPECIAL_TOKEN = rf"{MARKUP}|{ENDS}|<s>"  # such as <|eot_id|>
# Translucent, so that they suit light and dark themes. Changes are also struck through or underlined.
_STYLES = {
    "special": "background:#8882;font-weight:bold",
    "removed": "background:#D55E0044;text-decoration:line-through",
    "added": "background:#0072B244;text-decoration:underline",
}


@dataclass(frozen=True, repr=False)
class View:
    """The same content as plain text and as HTML."""

    text: str
    html: str

    def __repr__(self) -> str:
        return printable(self.text)

    def _repr_html_(self) -> str:
        return f'<div class="tex2jax_ignore mathjax_ignore">{printable(self.html)}</div>'


def preformatted(html: str) -> str:
    """Wrap HTML in a block that keeps its white space."""
    return f'<pre style="white-space:pre-wrap;overflow-wrap:anywhere;margin:0;text-align:left">{html}</pre>'


def highlighted(style: str, text: str) -> str:
    """Return the text as HTML in one of the styles "special", "removed" and "added"."""
    if not text:
        return ""
    return f'<span style="{_STYLES[style]}">{escape(text)}</span>'


def with_tokens_highlighted(text: str) -> str:
    """Return the text as HTML in which a model's special tokens stand out."""
    html = ""
    for index, part in enumerate(re.split(f"({SPECIAL_TOKEN})", text)):
        is_token = index % 2 == 1
        html += highlighted("special", part) if is_token else escape(part)
    return html
