"""Read an ONNX file's metadata and skip its graph, which ONNX Runtime takes 0.1 s to load.

Only the top level of the wire format is parsed: https://protobuf.dev/programming-guides/encoding/
"""

from collections.abc import Iterator
from io import SEEK_CUR, SEEK_END, BytesIO
from typing import BinaryIO

_METADATA_PROPS, _KEY, _VALUE = 14, 1, 2  # field numbers in onnx.proto
_VARINT, _LENGTH_DELIMITED = 0, 2  # the wire types that a ModelProto uses


def metadata_props(file: BinaryIO) -> dict[str, str]:
    """Raises ValueError if the file is not a ModelProto."""
    if not file.seek(0, SEEK_END):
        raise ValueError("it is empty")
    entries = [
        dict(_fields(BytesIO(entry), _KEY, _VALUE)) for _, entry in _fields(file, _METADATA_PROPS)
    ]
    return {entry.get(_KEY, b"").decode(): entry.get(_VALUE, b"").decode() for entry in entries}


def _fields(message: BinaryIO, *wanted: int) -> Iterator[tuple[int, bytes]]:
    """The number and the content of each wanted field."""
    end = message.seek(0, SEEK_END)
    message.seek(0)
    while message.tell() < end:
        number, wire_type = divmod(_varint(message), 8)
        if wire_type not in (_VARINT, _LENGTH_DELIMITED):
            raise ValueError(f"a field of wire type {wire_type}")
        value = _varint(message)
        if wire_type == _VARINT:
            continue
        if value > end - message.tell():
            raise ValueError("it is cut short")
        if number in wanted:
            yield number, message.read(value)
        else:
            message.seek(value, SEEK_CUR)


def _varint(message: BinaryIO) -> int:
    value = 0
    for shift in range(0, 64, 7):
        if not (byte := message.read(1)):
            break
        value |= (byte[0] & 127) << shift
        if byte[0] < 128:
            return value
    raise ValueError("a number is cut short")
