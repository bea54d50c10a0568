"""Makes pages that look scanned, with known words on them."""

import csv
import io
import random
import re
import textwrap
from collections import Counter
from email.message import EmailMessage
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

DPI = 200
_SAMPLE = Path(__file__).parents[2] / "cli" / "sample" / "emails.csv"


def prose(seed: int, lines: int = 40) -> str:
    """Lines of the sample's invented mail."""
    with _SAMPLE.open(encoding="utf-8", newline="") as table:
        texts = [row["email"] for row in csv.DictReader(table)]
    random.Random(seed).shuffle(texts)
    return "\n".join(textwrap.wrap(" ".join(texts), 85)[:lines])


def printed(text: str, size: tuple[int, int] = (1700, 2200), pixels: int = 31) -> Image.Image:
    """By default, 11-point type on a letter page."""
    page = Image.new("L", size, 255)
    margin = min(size) // 10
    font = ImageFont.load_default(pixels)
    ImageDraw.Draw(page).multiline_text((margin, margin), text, 0, font, spacing=pixels // 2)
    return page


def scanned(page: Image.Image, seed: int, degrees: float = 2) -> Image.Image:
    """Skewed or turned, a little out of focus, grainy, and with specks of dust."""
    chance = np.random.default_rng(seed)
    page = page.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    levels = np.asarray(page.filter(ImageFilter.GaussianBlur(0.6))) * 0.85 + 20
    levels += chance.normal(0, 14, levels.shape)
    levels[chance.random(levels.shape) < 0.002] = 0
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))


def saved(kind: str, first: Image.Image, *more: Image.Image) -> bytes:
    file = io.BytesIO()
    pages = {"save_all": True, "append_images": more} if more else {}
    first.save(file, kind, dpi=(DPI, DPI), **pages)
    return file.getvalue()


def mailed(name: str, content: bytes) -> bytes:
    message = EmailMessage()
    message["From"], message["Subject"] = "copier@example.com", f"Scan {name}"
    message.set_content("The scan is attached.")
    message.add_attachment(content, "application", "octet-stream", filename=name)
    return message.as_bytes()


def share_found(text: str, read: str) -> float:
    wanted, found = (Counter(re.findall(r"\w+", each.lower())) for each in (text, read))
    return (wanted & found).total() / wanted.total()
