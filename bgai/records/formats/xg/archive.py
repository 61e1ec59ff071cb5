"""The container of eXtreme Gammon's .xg and .xgp files: a thumbnail, compressed members, their index, a trailer."""

import struct
import zlib

from bgai.records.formats.transcript import RecordError

SIGNATURE = b"RGMH"
MAX_UNPACKED_BYTES = 50_000_000  # a turn takes 5 kB, so this is some 200 games

_HEADER_SIZE = 8232
_TRAILER = struct.Struct("<Ii4xII?15x")  # checksum, members, size of the index, of the members, index is compressed
_INDEX_ENTRY = struct.Struct("<256p256x4xIII?3x")  # name, stored size, start, checksum, is not compressed


def damaged(cause: str) -> RecordError:
    return RecordError(1, f"this eXtreme Gammon file is cut short or damaged: {cause}")


def read_member(content: bytes, name: bytes) -> bytes:
    end = len(content) - _TRAILER.size
    if end < _HEADER_SIZE:
        raise damaged("it ends inside its header")
    checksum, count, index_size, members_size, compressed = _TRAILER.unpack_from(content, end)
    start = end - index_size - members_size
    if start < _HEADER_SIZE or zlib.crc32(content[start:end]) != checksum:
        raise damaged("its last bytes do not give the size and checksum of the rest")
    index = content[end - index_size : end]
    index = _inflated(index) if compressed else index
    if len(index) != count * _INDEX_ENTRY.size:
        raise damaged("its index has the wrong size")
    for member, size, offset, checksum, plain in _INDEX_ENTRY.iter_unpack(index):
        if member == name:
            stored = content[start + offset : start + offset + size]
            data = stored if plain else _inflated(stored)
            if zlib.crc32(data) != checksum:
                raise damaged("the checksum of its match is wrong")
            return data
    raise damaged("it holds no match")


def _inflated(stored: bytes) -> bytes:
    try:
        data = zlib.decompressobj().decompress(stored, MAX_UNPACKED_BYTES + 1)
    except zlib.error:
        raise damaged("it cannot be unpacked") from None
    if len(data) > MAX_UNPACKED_BYTES:
        raise RecordError(1, f"the file unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB, too large for a match")
    return data
