"""Flows, recipes, the Python calls that run them, and the command line."""
