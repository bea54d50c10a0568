"""Turns files into email records and tables.

Each folder imports only from those below it:

    reader       paths in, emails out
    collection   cuts folders, archives, mailboxes and PSTs into tasks for the workers
    tables       the rows of tables and load files
    dispatch     picks a parser for each file, and again for each file that the parser finds in it
    outlook, messages, documents
                 the parsers: each gives the text, the files and the pictures of one format
    content      what a parser gives
    files        names, streams and compression
"""
