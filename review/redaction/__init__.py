"""Words, boxes and attachments that are kept from the other side."""
