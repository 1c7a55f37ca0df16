"""Make tools from functions, schemas and files, and run them."""
