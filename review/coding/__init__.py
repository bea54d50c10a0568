"""Queues, what a reviewer sees, and their decisions."""
