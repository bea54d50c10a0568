"""How much the service takes on. docs/http.md and docs/ocr.md state these for users."""

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB

# One request.
MAX_HEAD = 1 * MIB
MAX_BODY = 64 * MIB
MAX_EMAILS = 10_000
MAX_VALUES = 10 * MAX_EMAILS
"""The values in one JSON body. A valid request has at most five for each email."""
MAX_FILES = 1_000
MAX_UPLOAD_TEXT = 128 * MIB
"""The characters of text that the files of one upload may expand to."""
MAX_OCR_PAGES = 50
MAX_OCR_SECONDS = 80
"""What one request to score may spend on scans. Mail with more is scored too, and is partial."""

# Uploads to a matter.
MAX_MAILBOXES = 64 * GIB
"""One upload to a matter, which goes to the disk as it arrives. Outlook stops a PST at 50 GB."""
MAX_UPLOADS = 4
"""Uploads to a matter that one worker takes at once."""
STALL_SECONDS = 30 * 60
"""How long the reading of an upload may go without a further email."""
MATTER_OCR_PAGES = 2_000
MATTER_OCR_SECONDS = 25 * 60
"""What one upload may spend on scans. It is less than STALL_SECONDS, so that OCR is no stall."""

# One worker.
MAX_JOBS = 128
"""The requests that may run or wait in threads and child processes."""
MAX_HELD = 256 * MIB
"""The bytes of large bodies that may be in memory at once."""
RETRY_SECONDS = 1
INLINE_EMAILS = 16
INLINE_SIZE = 32 * KIB
"""A request within both of these is quick enough to score on the event loop."""
THREAD_SIZE = 4 * MIB
"""A larger job goes to a child process, since in a thread it would hold up the event loop."""
CHILD_SECONDS = 120.0
DRAIN_SECONDS = 25
"""How long open requests may take to finish once the service is told to stop."""

# Slow clients.
PATIENCE_SECONDS = 10.0
MIN_PROGRESS = 64 * KIB
"""Bytes that a client must send or take in each PATIENCE_SECONDS while the service waits on it."""

# Keys and sessions.
LONG_KEY = 20
"""A key of this many characters is taken to be beyond guessing."""
MAX_GUESSES = 30
"""Different wrong secrets that one address may try against a shorter key in GUESS_SECONDS."""
GUESS_SECONDS = 60
SESSION_SECONDS = 12 * 3600
MAX_SESSIONS = 1_000
"""The browsers that may be signed in with one key or token."""
