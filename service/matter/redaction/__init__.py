"""Keeping words, parts of pages and attachments from the other side."""
