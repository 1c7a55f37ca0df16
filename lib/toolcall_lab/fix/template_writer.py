"""Write a Go template in a family's special tokens, with example turns in it.

The examples are part of the template because a Modelfile's MESSAGE lines cannot hold calls, results or tools.
"""

import json
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from toolcall_lab.families.family import Calls, Results, Turn
from toolcall_lab.records import Json, Message

# The role, the form of each result, and what follows the last.
RESULTS = {
    "a system turn that asks for the answer": (
        "system",
        "The function returned: RESULT",
        "\nNow answer the user in plain words.",
    ),
    "a user turn that allows another call": (
        "user",
        "The function returned: RESULT",
        "\nIf that is enough, answer my question in plain words. If not, make the next call.",
    ),
}
TRAINED_RESULTS = "the model's own form"


class TemplateWriter(NamedTuple):
    turn: Turn
    calls: Calls
    trained_results: Results
    results: str  # one of RESULTS, or TRAINED_RESULTS
    tools_in_user_turn: bool = False
    strict_form: bool = False  # insist on the call's form, and show two calls in it

    def source(self, example_tools: Sequence[Json], before: Sequence[Message], after: Sequence[Message]) -> str:
        """The examples `before` are a conversation of their own, over their own tools. Those `after` are not."""
        turn, briefing = self.turn.write, self._briefing("{{ json $.Tools }}")
        system, said = "{{ if .System }}{{ .System }}{{ else }}You are a helpful assistant.{{ end }}", "{{ .Content }}"
        if self.tools_in_user_turn:
            said = "{{ if and $.Tools $first }}" + briefing + "\n\n{{ end }}{{ $first = false }}" + said
        else:
            system = (
                "{{ if .Tools }}{{ if .System }}{{ .System }}\n\n{{ end }}"
                + briefing
                + "{{ else }}"
                + system
                + "{{ end }}"
            )
        return "".join(
            [
                '{{- $instruction := "" }}{{ $first := true }}{{ $results := false -}}\n',
                _with_tools(turn("system", self._briefing(_compact(example_tools))) + self._turns(before))
                if before
                else "",
                turn("system", system),
                _with_tools(self._turns(after)) if after else "",
                self._conversation(said),
                self.turn.opens.replace("ROLE", "assistant"),
            ]
        )

    def _briefing(self, tools: str) -> str:
        lead, names = "A function call has this form:", ["function_name"]
        if self.strict_form:
            lead, names = "To call functions, use exactly this form and no other text:", ["function_1", "function_2"]
        form = self.calls.write((name, '{"argument": "value"}') for name in names)
        return (
            "{{ $instruction }}"
            + f"\n\nYou have access to the following tools:\n<tools>{tools}</tools>\n\n{lead}\n{form}"
        )

    @property
    def _result_parts(self) -> tuple[str, str, str]:
        return RESULTS.get(self.results, (self.trained_results.role, self.trained_results.form, ""))

    def _turns(self, examples: Sequence[Message]) -> str:
        role, form, request = self._result_parts
        written = []
        for is_result, messages in groupby(examples, key=lambda message: message.role == "tool"):
            if is_result:
                results = "\n".join(form.replace("RESULT", message.content) for message in messages)
                written.append(self.turn.write(role, results + request))
                continue
            for message in messages:
                calls = [(call.name, _compact(call.arguments)) for call in message.calls]
                written.append(self.turn.write(message.role, self.calls.write(calls) if calls else message.content))
        return "".join(written)

    def _conversation(self, said: str) -> str:
        """The same as `_turns`, for the server to do with the real conversation."""
        role, form, request = self._result_parts
        before, between, after = self.calls.before, self.calls.between, self.calls.after
        # Ollama's parser waits for the first plain text here, which must be the tag without the list's bracket.
        before = before.replace("[", '{{ "[" }}')
        call = self.calls.one("{{ .Function.Name }}", "{{ json .Function.Arguments }}")
        separator = f"{{{{ if $n }}}}{between}{{{{ end }}}}" if between else ""
        calls = f"{before}{{{{ range $n, $_ := .ToolCalls }}}}{separator}{call}{{{{ end }}}}{after}"
        closing = request + self.turn.closes
        return "".join(
            [
                "{{ range .Messages }}",
                '{{ if and $results (ne .Role "tool") }}{{ $results = false }}' + closing + "{{ end }}",
                '{{ if eq .Role "user" }}' + self.turn.write("user", said),
                '{{ else if eq .Role "assistant" }}',
                self.turn.write("assistant", "{{ if .ToolCalls }}" + calls + "{{ else }}{{ .Content }}{{ end }}"),
                '{{ else if eq .Role "tool" }}{{ if $results }}\n{{ else }}{{ $results = true }}',
                self.turn.opens.replace("ROLE", role) + "{{ end }}" + form.replace("RESULT", "{{ .Content }}"),
                "{{ end }}{{ end }}{{ if $results }}" + closing + "{{ end }}",
            ]
        )


def _with_tools(text: str) -> str:
    return "{{ if .Tools }}" + text + "{{ end }}"


def _compact(value: object) -> str:
    """As the server writes JSON."""
    return json.dumps(value, separators=(",", ":"))
