"""The parsers of attached files.

A parser never opens a file that it finds inside its own. It adds that file to the content's
children, and `dispatch` chooses the parser for it.
"""
