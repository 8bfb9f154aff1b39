"""The `glossflow` command. Each command has a module that parses its arguments, calls the API and prints the result.

Those modules import lazily, so that `--help` and usage errors load no large library.
"""
