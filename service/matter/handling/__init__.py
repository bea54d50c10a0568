"""What all of a matter's routes share: the visitor and their role, fields, pages and downloads."""
