"""Read cases from the files in which people keep them. Start reading at cases.py.

A file is first read as rows of named cells, by tables.py (with workbooks.py) or by lists.py. columns.py says what
each cell means, and logs.py what a logged conversation expects.
"""
