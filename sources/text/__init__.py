"""Turns bytes into text, and the text of headers into people and dates."""
