"""How many cores there are to work on, and the process in which risky libraries run."""
