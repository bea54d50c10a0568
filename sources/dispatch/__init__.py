"""Gives each file to its parser, and each file inside it to its own, down to the last."""
