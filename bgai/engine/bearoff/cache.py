"""Keeping the bearoff tables between runs. A cache that is missing, damaged or out of reach only costs time."""

import io
import logging
import multiprocessing
import threading
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from bgai.engine.bearoff.build import Tables, build_tables
from bgai.files import cache_folder, write_atomically

FILE_NAME = "bearoff-v2.npz"  # other tables get another name, so that two releases never fight over one file

_lock = threading.Lock()
_loaded: Tables | None = None


def load_tables() -> Tables:
    """The tables, read or computed once in this process. Call it before starting workers, to spare them the work."""
    global _loaded
    with _lock:
        if _loaded is None:
            _loaded = read_or_build(cache_folder() / FILE_NAME)
        return _loaded


def read_or_build(path: Path) -> Tables:
    # Damage can raise nearly anything. Each array is read whole, so that its CRC-32 is checked before it is parsed.
    with suppress(Exception), ZipFile(path) as stored:
        return Tables(*(np.load(io.BytesIO(stored.read(f"{name}.npy"))) for name in Tables._fields))
    tables = build_tables()
    content = io.BytesIO()
    np.savez(content, **tables._asdict())
    try:  # No lock: processes that race here write the same bytes, each by an atomic rename.
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content.getvalue())
    except OSError as error:
        if multiprocessing.parent_process() is None:
            warning = "bgai: cannot keep the bearoff tables in %s (%s), so each run computes them"
            logging.getLogger(__name__).warning(warning, path.parent, error.strerror)
    return tables
