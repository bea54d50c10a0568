"""Exports: whole emails as files, with the decisions, the logs and the methods report."""
