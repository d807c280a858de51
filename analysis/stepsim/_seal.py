"""The checksum that follows the HDF5 data of a result. docs/results.md describes it."""

import re
import zlib
from pathlib import Path

_BLOCK = 1 << 20


def seal_of(image: bytes) -> bytes:
    return b"\nstepsim crc32 %08x\n" % zlib.crc32(image)


def seal_is_broken(path: Path) -> bool:
    """A file without a seal passes: it is an early result, or another program has changed it on purpose."""
    left = path.stat().st_size - len(seal_of(b""))
    checksum = 0
    with path.open("rb") as file:
        while left > 0 and (block := file.read(min(left, _BLOCK))):
            checksum = zlib.crc32(block, checksum)
            left -= len(block)
        stated = re.fullmatch(rb"\nstepsim crc32 ([0-9a-f]{8})\n", file.read())
    return stated is not None and int(stated[1], 16) != checksum
