"""Documents made of XML: Office since 2007, its flat forms, and OpenDocument."""
