"""The parsers of attached files. None opens the files inside its own: it hands them up."""
