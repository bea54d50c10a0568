"""A matter: its store, queue, recall statistics and exports."""
