"""What an upload to score and an upload to a matter share: the form, and the settings for OCR."""
