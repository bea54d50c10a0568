"""`mailsift review`: load a matter, see where it stands, validate it and export it."""
