"""What a lead sets up: the requests, counsel, the scope and the sources."""
