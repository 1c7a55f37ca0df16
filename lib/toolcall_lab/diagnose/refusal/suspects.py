"""The kinds of thing for which servers refuse a request, each with its cause and its remedy."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from toolcall_lab.diagnose.refusal import field_edits, message_edits
from toolcall_lab.diagnose.refusal.edits import Edit
from toolcall_lab.records import Json


class Suspect(NamedTuple):
    """A kind of thing that a server may refuse."""

    edits: Callable[[Json], Iterator[Edit]]
    cause: str
    advice: str
    adds: bool = False  # its edits put something in, which another server may refuse


_OR_THE_TEMPLATE = "or give the server a template that takes it. `toolcall-lab lint` checks one."
WHOLE_TOOLS = Suspect(field_edits.whole_tools, "server", "Leave that out, or describe it more plainly.")

# The narrowest come first, since the search blames the earliest that get the request accepted.
SUSPECTS = [
    Suspect(message_edits.unmatched_results, "client", "Have your client answer each call once, under that call's id."),
    Suspect(
        message_edits.call_ids,
        "server",
        "Have your client replace each id with nine letters or digits, or upgrade the server.",
    ),
    Suspect(
        message_edits.parts_other_than_text,
        "server",
        "Have your client leave it out or describe it in words, or use a model and a server that take it there.",
    ),
    Suspect(message_edits.content_other_than_text, "server", "Have your client send one text that is not empty."),
    Suspect(
        message_edits.forms_of_arguments,
        "client",
        "Have your client send valid arguments, in the form that this server takes.",
        adds=True,
    ),
    Suspect(message_edits.fields_of_messages, "server", "Have your client leave that out, or send the plain form."),
    Suspect(message_edits.missing_fields, "client", "Have your client send that field.", adds=True),
    Suspect(message_edits.later_system_messages, "template", f"Merge it into the first one, {_OR_THE_TEMPLATE}"),
    Suspect(message_edits.parallel_calls, "template", f"Turn parallel calls off, {_OR_THE_TEMPLATE}"),
    Suspect(field_edits.incomplete_tools, "client", "Give each tool a name of its own and a whole schema."),
    Suspect(field_edits.keywords, "server", "Change or remove that in the schema, and check it in the tool itself."),
    Suspect(field_edits.fields, "server", "Have your client leave that out, or start the server with support for it."),
    Suspect(message_edits.long_texts, "server", "Shorten it, or raise the server's limit on a request."),
    Suspect(field_edits.parameters_and_names, "server", "Use a plainer schema, and a name of letters, digits and _."),
    WHOLE_TOOLS,
    Suspect(message_edits.whole_messages, "template", f"Leave that turn out or merge it, {_OR_THE_TEMPLATE}"),
    Suspect(message_edits.last_words_of_user, "server", "Shorten or reword that message."),
]
