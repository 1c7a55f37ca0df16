"""The two chat protocols as they are on the wire, for code that handles another client's requests.

A back end makes the kit's own requests. These read and change any request, and leave the rest of it as it is.
"""

from toolcall_lab.backends.protocols.base import ChatProtocol
from toolcall_lab.backends.protocols.ollama import OllamaProtocol
from toolcall_lab.backends.protocols.openai import OpenAIProtocol

OLLAMA = OllamaProtocol()
OPENAI = OpenAIProtocol()
FIELDS_ON_TOOLS = ("tools", "tool_choice", "parallel_tool_calls")  # a request without tools has none of these
BY_PATH: dict[str, ChatProtocol] = {protocol.path: protocol for protocol in (OLLAMA, OPENAI)}
