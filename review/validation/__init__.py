"""Blind samples, and the recall that they support."""
