"""Find out why one request goes wrong.

`request.py` is the entry, and `inquiry.py` has the steps: shrink a request that is refused; or else observe the
symptom, look for something that is lost between the tools' schemas and their execution, and otherwise try one change
at a time.
"""
