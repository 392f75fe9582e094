"""Example and TFRecord encoding. Protobuf's own is slower, and cannot choose the key order."""

import struct
from collections.abc import Iterable
from functools import cache

import numpy as np
from crc32c import crc32c

CRC_MASK_DELTA = 0xA282EAD8


def bytes_feature(values: Iterable[bytes]) -> bytes:
    return _field(1, b"".join([_field(1, value) for value in values]))


def float_feature(values: np.ndarray) -> bytes:
    return _field(2, _packed(values.astype("<f4", copy=False).tobytes()))


def int_feature(values: Iterable[int]) -> bytes:
    return _field(3, _packed(b"".join(map(_varint, values))))


def int_array_feature(values: np.ndarray) -> bytes:
    """Like `int_feature`, for long lists and for negative values."""
    if len(values) == 1 and values[0] >= 0:
        return int_feature(values.tolist())
    unsigned = values.astype(np.uint64)
    groups = np.stack([unsigned >> np.uint64(shift) for shift in range(0, 64, 7)], axis=1)
    needed = groups != 0
    needed[:, 0] = True
    encoded = np.where(groups < 0x80, groups, groups | np.uint64(0x80)).astype(np.uint8)
    return _field(3, _packed(encoded[needed].tobytes()))


def example(features: Iterable[tuple[bytes, bytes]]) -> bytes:
    """An Example that holds the (key, encoded feature) pairs in the order given."""
    return _field(1, _entries(features))


def feature_lists(lists: dict[bytes, list[bytes]]) -> bytes:
    """What follows an Example to make it a SequenceExample. Each step is an encoded feature."""
    encoded = {key: b"".join(_field(1, step) for step in steps) for key, steps in lists.items()}
    return _field(2, _entries(encoded.items())) if lists else b""


def _entries(pairs: Iterable[tuple[bytes, bytes]]) -> bytes:
    return b"".join([_field(1, _field(1, key) + _field(2, value)) for key, value in pairs])


def frame(payload: bytes) -> bytes:
    length = struct.pack("<Q", len(payload))
    return b"".join((length, _masked_crc(length), payload, _masked_crc(payload)))


def _masked_crc(data: bytes) -> bytes:
    crc = crc32c(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + CRC_MASK_DELTA) & 0xFFFFFFFF)


def _packed(values: bytes) -> bytes:
    return _field(1, values) if values else b""


def _field(number: int, body: bytes) -> bytes:
    return _field_header(number, len(body)) + body


@cache
def _field_header(number: int, length: int) -> bytes:
    return _varint(number << 3 | 2) + _varint(length)


@cache
def _varint(value: int) -> bytes:
    if value < 0x80:
        return bytes([value])
    return bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
