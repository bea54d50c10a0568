"""How much the reader takes on. What passes a limit is marked or refused, never silently cut."""

MB = 1 << 20

CHUNK_BYTES = 2 * MB
CHUNK_ITEMS = 2_000
"""A chunk is what one worker reads at a time: about so many bytes, or so many files or rows."""
FEW_CHUNKS = 6
"""Fewer chunks of mail than this are scored in about the time that workers take to start."""

MESSAGE_BYTES = 200 * MB
"""One message, attachment, workbook or table row."""
TEXT_CHARACTERS = 20_000_000
"""The text taken from one message with its attachments."""
LOGO_BYTES = 100_000
LOGO_AREA = 200_000
"""An inline picture of more bytes or more pixels may be a screenshot or a scan."""
LOGO_PIXELS = 300
"""So may a picture in a PDF that has more pixels both ways."""
NESTING = 20
"""Messages and archives inside one another."""
PARTS = 5_000
"""The attachments of one message, with the files and messages inside them."""
UNPACKED_BYTES = 500 * MB
"""What the attachments of one message may unpack to."""
EXPANSION = 200
"""A compressed source may unpack to this many times its size, plus EXPANSION_GRACE."""
EXPANSION_GRACE = 256 * MB
MESSAGE_SECONDS = 300
DOCUMENT_SECONDS = 60
DOCUMENT_MEMORY = 2_048 * MB

PICTURE_PIXELS = 150_000_000
OCR_PIXELS = 20_000_000
"""A larger page is scaled down to this before it is read."""
OCR_SECONDS = 120
"""The first reading of a page."""
OCR_RETRY_SECONDS = 20
"""Each of the five further attempts that a poor reading may get."""
OCR_PAGES = 2_000
"""The pages and pictures of one message."""
