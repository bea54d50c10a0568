"""Gives freed memory back to the system.

Left alone, glibc keeps what the largest burst of requests once needed, so a worker only grows.
"""

import asyncio
import ctypes
import platform

_SECONDS = 2

_glibc = ctypes.CDLL("libc.so.6") if platform.libc_ver()[0] == "glibc" else None


def give_back() -> None:
    if _glibc:
        _glibc.malloc_trim(0)


async def keep_giving_back() -> None:
    while True:
        await asyncio.sleep(_SECONDS)
        give_back()
