"""Volumes: numbered documents with their load files, as an ESI protocol asks for them."""
