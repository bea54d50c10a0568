"""How much the service takes on. docs/http.md states each of these."""

KIB = 1024
MIB = 1024 * KIB

MAX_BODY = 64 * MIB
MAX_EMAILS = 10_000
MAX_VALUES = 10 * MAX_EMAILS
"""In one JSON body. A valid request has at most five for each email."""
MAX_FILES = 1_000
MAX_UPLOAD_TEXT = 128 * MIB
"""Characters of text that the files of one upload may expand to."""
MAX_OCR_PAGES = 50
MAX_OCR_SECONDS = 80
"""For the scans of one request to score. Mail with more is scored too, and is partial."""
MATTER_OCR_PAGES = 2_000
MATTER_OCR_SECONDS = 25 * 60
"""For the scans of one upload to a matter, whose reader must not seem to have stalled."""
MAX_HEAD = 1 * MIB

GIB = 1024 * MIB
MAX_MAILBOXES = 64 * GIB
"""One upload to a matter, which goes to the disk as it arrives. Outlook stops a PST at 50 GB."""
MAX_UPLOADS = 4
"""Uploads to a matter that one worker takes at once."""
STALL_SECONDS = 30 * 60
"""How long the reading of an upload may go without a further email."""

MAX_JOBS = 128
"""Requests that one worker lets run or wait behind its event loop."""
MAX_HELD = 256 * MIB
"""Bytes of large bodies that one worker holds at once."""
RETRY_SECONDS = 1

INLINE_EMAILS = 16
INLINE_SIZE = 32 * KIB
"""A request within both is quick enough to score on the event loop."""
THREAD_SIZE = 4 * MIB
"""Past here one step of the work can hold the interpreter's lock long enough to be felt."""
CHILD_SECONDS = 120.0

PATIENCE_SECONDS = 10.0
MIN_PROGRESS = 64 * KIB
"""Bytes that a client must send or take in each PATIENCE_SECONDS while the service waits on it."""
DRAIN_SECONDS = 25

LONG_KEY = 20
"""Characters from which a key is taken to be beyond guessing."""
MAX_GUESSES = 30
"""Different wrong secrets that one address may try against a shorter key in GUESS_SECONDS."""
GUESS_SECONDS = 60

SESSION_SECONDS = 12 * 3600
MAX_SESSIONS = 1_000
"""Browsers that are signed in with one key or token."""
