"""A matter's file: its formats, emails, originals, index and log."""
