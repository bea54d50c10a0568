"""The privilege log that is served on the other side."""
