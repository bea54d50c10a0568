"""Queries, and the emails that they select."""
