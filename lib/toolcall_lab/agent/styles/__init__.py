"""The ways to ask a model for its next step."""

import warnings

from toolcall_lab.agent.styles.base import Style
from toolcall_lab.agent.styles.chat import Chat
from toolcall_lab.agent.styles.guarded import Guarded
from toolcall_lab.agent.styles.own import Own
from toolcall_lab.agent.styles.raw import Raw
from toolcall_lab.agent.styles.react import React
from toolcall_lab.backends.base import Backend
from toolcall_lab.errors import LabError
from toolcall_lab.records import Setup

STYLES: dict[str, type[Style]] = {"chat": Chat, "raw": Raw, "react": React}


def stated_style(setup: Setup) -> type[Style]:
    return STYLES[setup.agent] if setup.guard is None else Guarded


def style_for(setup: Setup, backend: Backend) -> Style:
    """As stated, unless that needs the server to render a model's own template, and it cannot."""
    style = stated_style(setup)
    style.check(setup, backend)
    if setup.is_own:
        if not style.parsed_by_server:
            raise LabError(f"{setup.model} has its own way to ask, so it takes no {setup.agent} style.")
        return Own(setup, backend)
    if style.parsed_by_server and not setup.template and not backend.describe().serves_template:
        if "agent" in setup.model_fields_set:
            warnings.warn(f"The server cannot render the template of {setup.model}, so the style is raw.", stacklevel=2)
        return Raw(setup.model_copy(update={"agent": "raw"}), backend)
    return style(setup, backend)
