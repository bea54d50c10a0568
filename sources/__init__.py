"""Turns files into email records and tables."""
