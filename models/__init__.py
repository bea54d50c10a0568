"""Tokens, vocabulary, scoring and the saved bundle."""
