"""Read tool calls and reasoning out of a model's text.

Start at calls.py. It has scan.py cut a reply into pieces, and scan.py hands each call to the reader for its syntax:
json_calls.py, python_calls.py, headed_calls.py or react.py.

A reply is untrusted, so every reader takes linear time. That is why repeats in the regular expressions are bounded,
or possessive: `*+` and `++` match as `*` and `+` do, but never give back what they have taken.
"""
