"""A proxy that stands between any client and its server, and may guard and record the chats.

`serving.py` listens, `app.py` takes each request, `access.py` keeps web pages out, `relay.py` carries a request to the
server and its reply back, and `recorder.py` writes the record. `guarding.py` and `chats.py` put the guard in between.
"""
