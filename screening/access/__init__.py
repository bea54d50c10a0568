"""Scores access requests by the chance that they are denied."""
