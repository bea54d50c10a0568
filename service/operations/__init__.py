"""What keeps a running service in good health, and shows it: probes, metrics and memory."""
