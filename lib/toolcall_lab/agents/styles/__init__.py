"""The ways to ask a model for its next step."""

from toolcall_lab.agents.styles.base import Style
from toolcall_lab.agents.styles.chat import Chat
from toolcall_lab.agents.styles.raw import Raw
from toolcall_lab.agents.styles.react import React

STYLES: dict[str, type[Style]] = {"chat": Chat, "raw": Raw, "react": React}
