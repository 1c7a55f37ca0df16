"""The guard: code around a model's decision to call a tool. Start reading at `decide`, in decision.py.

The model drafts its reply as it would without a guard. Then:

    rescue.py     reads a call that came as text, and mends its types
    signals.py    measures a few things about each call, with values.py and tokens.py
    check.py      turns those into the chance that the call is wanted
    questions.py  has the model say whether a message is mere talk, a value was given, or a tool only reads
    asking.py     sends the requests, among them the second try at a call
    drafting.py   holds the settings that change how the model is asked for its draft

No part keeps any state, or reads the words of any language.
"""

REVISION = 26  # in the key of a trial: raise it with any change to what the guard does
