"""Turns one message into an Email: its MIME parts, its attachments and its status."""
