"""The current format of a matter, whose tables are in schema.sql."""

import sqlite3
from importlib.resources import files

APPLICATION_ID = int.from_bytes(b"MSft")
VERSION = 3


def create_tables(connection: sqlite3.Connection) -> None:
    """Within the caller's transaction, which `executescript` would commit."""
    statement = ""
    for line in files(__package__).joinpath("schema.sql").read_text("utf-8").splitlines(True):
        statement += line
        if sqlite3.complete_statement(statement):
            connection.execute(statement)
            statement = ""
