"""Finding mail: searches, the term report and similar emails."""
