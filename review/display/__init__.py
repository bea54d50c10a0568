"""Shows mail as its sender saw it, with nothing that can run, load or hide."""
