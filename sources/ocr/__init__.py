"""Reads the words in scans and pictures, with the installed Tesseract.

`ahead` and `pool` spread the pages over the cores. In an isolated process, `recognition` then draws
each page with `rasters`, prepares it with `cleaning`, and hands it to `tesseract`.
"""
