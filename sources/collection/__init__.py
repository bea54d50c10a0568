"""Finds the emails in folders, archives and mailboxes, and cuts them into tasks."""
