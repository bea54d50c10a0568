"""Turns files into emails and tables. Start at `reader`, and at `record` for what it gives.

Each name imports only from those below it:

    reader       paths in, emails out
    parallel     spreads that work over the cores, or over a cluster
    collection   finds the mail in folders, archives, mailboxes and PSTs, and cuts it into tasks
    tables       does the same for tables and load files, and joins their rows into families
    dispatch     picks a parser for each file, and again for each file that the parser finds in it
    outlook, messages, documents
                 the parsers: each gives the text, the files and the pictures of one format
    tally        the counts of a run
    content      what a parser gives
    files        names, streams, compression, and the tasks that a file is cut into
    ocr          reads the words in scans and pictures
    writing      writes files whole or not at all, spreadsheets, and load files
    processes    the number of cores, and the isolated process for risky libraries
    text         character sets, headers and dates
    record, options, errors, limits
"""
