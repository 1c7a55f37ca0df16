"""Styles: the ways to ask a model for its next step. A setup, which is a model with all its settings, names one."""

import warnings

from toolcall_lab.agent.styles.base import Style
from toolcall_lab.agent.styles.chat import Chat
from toolcall_lab.agent.styles.guarded import Guarded
from toolcall_lab.agent.styles.own import Own
from toolcall_lab.agent.styles.raw import Raw
from toolcall_lab.agent.styles.react import React
from toolcall_lab.agent.styles.recorded import Recorded
from toolcall_lab.backends.base import Ability, Backend
from toolcall_lab.errors import LabError
from toolcall_lab.records import Setup

STYLES: dict[str, type[Style]] = {"chat": Chat, "raw": Raw, "react": React}


def stated_style(setup: Setup) -> type[Style]:
    """Return the style that the setup asks for, before anything is known of its server."""
    if setup.guard is not None:
        return Guarded
    if setup.request:
        return Recorded
    return STYLES[setup.agent]


def style_for(setup: Setup, backend: Backend) -> Style:
    """Make the stated style, or the raw one where the server would have to render a template and cannot."""
    style = stated_style(setup)
    style.check(setup, backend)
    if style is Guarded:
        unguarded = style_for(setup.model_copy(update={"guard": None}), backend)
        assert isinstance(unguarded, Chat)  # `check` has refused the other styles
        return Guarded(setup, unguarded)
    if Ability.CHAT not in backend.abilities:  # a user's own agent
        if not style.parsed_by_server:
            raise LabError(f"{setup.model} has its own way to ask, so it takes no {setup.agent} style.")
        return Own(setup, backend)
    if style.parsed_by_server and not setup.template and not backend.describe().serves_template:
        if "agent" in setup.model_fields_set:  # the user chose the style
            warnings.warn(f"The server cannot render the template of {setup.model}, so the style is raw.", stacklevel=2)
        return Raw(setup.model_copy(update={"agent": "raw"}), backend)
    return style(setup, backend)
