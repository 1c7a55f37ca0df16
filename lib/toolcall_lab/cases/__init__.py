"""Cases, and the judging of a model's answers to them.

A case is one prompt, the tools on offer, and what a good conversation looks like. A suite is a list of cases.

suite.py       The `Suite` class
sources.py     `lab.suite(name)`, which finds a suite in one of the next three places
built_in.py    The kit's own suites. They are in data/ and classic.py, and use everyday_tools.py and table_tools.py.
bfcl.py        The Berkeley Function Calling Leaderboard's cases
user_files/    A user's spreadsheets, lists and logs
matching/      Whether a call or a text is the one that a case expects
judge/         Whether a whole conversation passes, and if not, why
"""
