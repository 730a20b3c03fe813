"""The Python kit, and what of a Python game goes on the board. See docs/reference/python-kit.md."""
