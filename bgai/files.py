"""What bgai needs of the machine: folders, safe writes, text, and cores."""

import io
import json
import os
import shutil
import uuid
from pathlib import Path
from typing import IO

import platformdirs

PARTIAL_SUFFIX = ".partial"


def data_folder() -> Path:
    return platformdirs.user_data_path("bgai", appauthor=False)


def cache_folder() -> Path:
    return platformdirs.user_cache_path("bgai", appauthor=False)


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def write_atomically(path: Path, content: bytes | IO[bytes]) -> None:
    """Replace `path` whole or not at all, even if the disk fills or the process is killed."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as file:
            shutil.copyfileobj(io.BytesIO(content) if isinstance(content, bytes) else content, file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def decode_text(content: bytes) -> str:
    """UTF-8 or UTF-16, or else cp1252, with its line ends made `\\n`."""
    encoding = json.detect_encoding(content)  # by the first four bytes
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        text = content.decode("cp1252" if encoding == "utf-8" else encoding, "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def shipped_folder(name: str) -> Path:
    """`configs` or `checkpoints`: inside the package when installed from a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / name if (package / name).is_dir() else package.parent / name
