"""What every kind of file has: a name, a stream of bytes, perhaps compression, and its tasks."""
