"""The current format of a matter, whose tables are in schema.sql."""

import sqlite3
from importlib.resources import files

APPLICATION_ID = int.from_bytes(b"MSft")
VERSION = 3


def create_tables(connection: sqlite3.Connection, *names: str) -> None:
    """Create the named tables, or with no names the whole schema.

    It runs within the caller's transaction, which `executescript` would commit.
    """
    wanted = [f"CREATE TABLE {name} (" for name in names]
    statement = ""
    for line in files(__package__).joinpath("schema.sql").read_text("utf-8").splitlines(True):
        statement += line
        if sqlite3.complete_statement(statement):
            if not wanted or any(each in statement for each in wanted):
                connection.execute(statement)
            statement = ""
