"""A load file gives each attachment a row of its own. Here those rows join their email.

`links` reads what each row says of its family, `grouping` brings the rows together, `gaps` finds
the top row and those that are missing, and `joining` makes one email of them.
"""
