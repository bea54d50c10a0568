"""Writes a black and white page as a Group 4 TIFF of one strip, with 0 for white.

Review platforms expect just that. Pillow encodes the ink, and is spared the blank rows, which are
most of a page and cost it as much as any other.
"""

import io
import struct

import numpy as np
from PIL import Image, TiffImagePlugin

_WORTH_SKIPPING = 200
"""Blank rows, against the cost of one more call."""
_END, _END_BITS = 0x001001, 24
_SHORT, _LONG, _RATIONAL = 3, 4, 5


def group4(levels: np.ndarray, threshold: int, dpi: int) -> bytes:
    """Levels below the threshold are ink."""
    height, width = levels.shape
    inked = np.flatnonzero(levels.min(axis=1) < threshold)
    bands = np.split(inked, np.flatnonzero(np.diff(inked) > _WORTH_SKIPPING) + 1)
    bits, done = [], 0
    for band in bands if len(inked) else ():
        # T.6 codes a row against the one above, and the first against white. A blank row under a
        # blank row is the one bit 1, so a band that ends with a blank row stands by itself.
        top, bottom = int(band[0]), min(height, int(band[-1]) + 2)
        bits += ["1" * (top - done), _coded(levels[top:bottom] < threshold)]
        done = bottom
    whole = "".join([*bits, "1" * (height - done), f"{_END:0{_END_BITS}b}"])
    whole += "0" * (-len(whole) % 8)
    return _file(int(whole, 2).to_bytes(len(whole) // 8), width, height, dpi)


def _coded(ink: np.ndarray) -> str:
    """The rows' codes as a text of bits, without the mark that ends a page."""
    stream = io.BytesIO()
    Image.fromarray(ink).save(stream, "TIFF", compression="group4", strip_size=1 << 30)
    # libtiff writes an 8-byte header that ends with the place of the tags, the strip, and the tags.
    file = stream.getvalue()
    strip = file[8 : struct.unpack_from("=I", file, 4)[0]]
    return f"{int.from_bytes(strip):0{8 * len(strip)}b}".rstrip("0")[:-_END_BITS]


def _file(strip: bytes, width: int, height: int, dpi: int) -> bytes:
    """The header, the resolution at byte 8, the strip at byte 16, and the tags."""
    tags = [
        (TiffImagePlugin.IMAGEWIDTH, _LONG, width),
        (TiffImagePlugin.IMAGELENGTH, _LONG, height),
        (TiffImagePlugin.BITSPERSAMPLE, _SHORT, 1),
        (TiffImagePlugin.COMPRESSION, _SHORT, 4),
        (TiffImagePlugin.PHOTOMETRIC_INTERPRETATION, _SHORT, 0),
        (TiffImagePlugin.STRIPOFFSETS, _LONG, 16),
        (TiffImagePlugin.SAMPLESPERPIXEL, _SHORT, 1),
        (TiffImagePlugin.ROWSPERSTRIP, _LONG, height),
        (TiffImagePlugin.STRIPBYTECOUNTS, _LONG, len(strip)),
        (TiffImagePlugin.X_RESOLUTION, _RATIONAL, 8),
        (TiffImagePlugin.Y_RESOLUTION, _RATIONAL, 8),
        (TiffImagePlugin.RESOLUTION_UNIT, _SHORT, 2),
    ]
    strip += b"\0" * (len(strip) % 2)
    listed = b"".join(struct.pack("<HHII", tag, kind, 1, value) for tag, kind, value in tags)
    head = b"II*\0" + struct.pack("<III", 16 + len(strip), dpi, 1)
    return head + strip + struct.pack("<H", len(tags)) + listed + b"\0\0\0\0"
