"""Scores mail for programs and on a page."""
