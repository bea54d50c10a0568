"""Tables and load files.

`open_table` gives the cells of any table. To read one as mail, `splitting` cuts it into tasks,
`emails` makes an email of each row, and `families` joins the rows of attachments to their emails.
"""

from sources.tables.labels import parse_label
from sources.tables.opening import Table, open_table
from sources.tables.sheets import find_column

__all__ = ["Table", "find_column", "open_table", "parse_label"]
