"""Metrics from scores and labels, and the report page."""
