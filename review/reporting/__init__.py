"""Where a review stands, in figures and in words."""
