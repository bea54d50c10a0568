"""Outlook's formats: PST, .msg and winmail.dat.

`libpff`, `msg` and `tnef` each load an `Item`, which `items` then reads and `eml` converts.
"""
