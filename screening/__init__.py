"""Screening of people and access requests."""
