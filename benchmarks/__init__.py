"""Measurements of quality and speed, each beside its peers."""
