"""Find the part of a request for which a server refuses it every time. Such a refusal is no outage.

`verdict.py` is the entry, `search.py` sends edited copies of the request, and `suspects.py` lists what to try.
"""
