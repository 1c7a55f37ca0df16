"""Make tools from functions, schemas and files, and run them.

`making.as_tools` turns whatever a user gives into LangChain tools, and `execution.execute` runs one call of a model's.
"""
