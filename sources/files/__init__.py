"""What every kind of file has: a name, a stream of bytes, and perhaps compression."""
