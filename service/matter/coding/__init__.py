"""Reading and deciding mail, one email at a time or many at once."""
