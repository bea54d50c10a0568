"""Ranks people by their resemblance to known persons of interest."""
