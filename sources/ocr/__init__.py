"""Reads the words in scans and pictures, with the installed Tesseract."""
