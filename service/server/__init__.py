"""Listens, guards each request, and puts the other parts together."""
