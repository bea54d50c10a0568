"""The HTTP service: the scoring API and the pages."""
