"""Outlook's formats: PST, .msg and winmail.dat."""
