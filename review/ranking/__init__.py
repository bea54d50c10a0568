"""The order of the queue, learned from the decisions so far."""
