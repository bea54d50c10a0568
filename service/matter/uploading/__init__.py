"""Mail that is added through the server: received on to the disk, then read in a child process."""
