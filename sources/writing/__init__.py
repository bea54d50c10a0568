"""Writes the files that the rest of Mailsift puts out: whole or not at all, and owner-only."""

from sources.writing.files import check_writable, replacing, write_files, writing_text
from sources.writing.spreadsheets import Cell, write_csv

__all__ = ["Cell", "check_writable", "replacing", "write_csv", "write_files", "writing_text"]
