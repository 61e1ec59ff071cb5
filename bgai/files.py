"""What bgai needs of the machine: folders, safe writes, text, and cores."""

import errno
import io
import json
import os
import shutil
import stat
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO

import platformdirs

PARTIAL_SUFFIX = ".partial"
RETRY_PAUSES = (0.01, 0.03, 0.1, 0.3, 0.5, 1.0)  # seconds


def data_folder() -> Path:
    return Path(os.environ.get("BGAI_DATA") or platformdirs.user_data_path("bgai", appauthor=False)).expanduser()


def cache_folder() -> Path:
    return platformdirs.user_cache_path("bgai", appauthor=False)


@cache
def available_cores() -> int:
    """Physical ones, since hyperthreads share their vector units, and no more than a container's quota allows."""
    import joblib

    return joblib.cpu_count(only_physical_cores=True)


def file_status(path: Path) -> os.stat_result | None:
    """Of the plain file that a write to `path` would replace, if there is one. Anything else there is refused."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a device or a pipe"
        raise OSError(errno.EEXIST, f"that is {kind}, not a file", str(path))
    return status


def write_atomically(path: Path, content: bytes | IO[bytes], last_check: Callable[[], None] = lambda: None) -> None:
    """Replace the file at `path`, or behind a link there, whole or not at all, even if the disk fills or the process
    is killed. It keeps its permissions. `last_check` may raise at the last moment, to leave the file as it is."""
    target, old = Path(os.path.realpath(path)), file_status(path)
    partial = target.with_name(f".{target.name[:40]}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else 0o666)) as file:
            shutil.copyfileobj(io.BytesIO(content) if isinstance(content, bytes) else content, file)
            file.flush()
            os.fsync(file.fileno())
        if old and sys.platform != "win32":
            with suppress(OSError):  # then it stays private, since the old mode was meant for another group
                os.chown(partial, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
                partial.chmod(stat.S_IMODE(old.st_mode))
        _replace_patiently(partial, target, last_check)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def _replace_patiently(partial: Path, target: Path, last_check: Callable[[], None]) -> None:
    """Windows refuses while another program has the file open, as a virus scanner does for a moment."""
    for pause in RETRY_PAUSES:
        with suppress(PermissionError):
            last_check()
            return os.replace(partial, target)
        time.sleep(pause)
    last_check()
    os.replace(partial, target)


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
