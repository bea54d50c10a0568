"""Says who is asking, and whether they may."""
