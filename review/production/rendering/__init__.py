"""Turns emails and attachments into pages. Nothing here knows of a matter."""
