"""Writes the files that users ask for."""

import os
import secrets
from pathlib import Path

from stepsim._errors import InputError

PathLike = str | os.PathLike[str]


def write_atomically(path: PathLike, content: bytes) -> None:
    """Writes beside the file and then renames, so that a failure leaves the older file as it was."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # A device or a pipe must not be replaced.
            target.write_bytes(content)
            return
        target = target.resolve()
        draft = target.with_name(f".stepsim-{secrets.token_hex(8)}")
        try:
            draft.write_bytes(content)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write '{path}': {error.strerror}; choose another place") from error
