"""What needs a person's privilege check before it may leave."""
