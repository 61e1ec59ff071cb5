"""What bgai needs of the machine: folders, safe writes, text in any common encoding, and cores."""

import codecs
import os
import uuid
from pathlib import Path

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


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` whole or not at all, even if the disk fills or the process is killed."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def decode_text(content: bytes) -> str:
    """Text from UTF-8, UTF-16 or Windows' Latin-1, with or without a byte-order mark, its line ends made `\\n`."""
    head = content[:256]
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = content.decode("utf-16", errors="replace")
    elif head.count(0) > len(head) // 4:
        text = content.decode("utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be", "replace")
    else:
        content = content.removeprefix(codecs.BOM_UTF8)
        try:
            text = content.decode("utf-8")
        except UnicodeDecodeError:
            text = content.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def shipped_folder(name: str) -> Path:
    """`configs` or `checkpoints`: inside the package when installed from a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / name if (package / name).is_dir() else package.parent / name
