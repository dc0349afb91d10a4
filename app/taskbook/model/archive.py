"""The one file format of datasets and bundles: safetensors, with a JSON header as one array."""

import json
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from safetensors.numpy import load, save

from taskbook.errors import WrongState
from taskbook.model.upgrades import Header, Upgrade

# To change it, add a step to `upgrades.py`, and teach `static/terminal/bundle.js` the new format.
FORMAT = 2

Arrays = dict[str, NDArray[Any]]
# By their names in safetensors.
TYPES = {
    "F64": "<f8",
    "F32": "<f4",
    "F16": "<f2",
    "I64": "<i8",
    "I32": "<i4",
    "U8": "u1",
    "BOOL": "?",
}
ALL_ROWS = slice(None)


def pack(header: BaseModel, arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """Return a file of the newest format."""
    header_bytes = np.frombuffer(header.model_dump_json().encode(), dtype=np.uint8)
    contents = {"format": np.array([FORMAT]), "header": header_bytes, **arrays}
    return save({name: np.ascontiguousarray(array) for name, array in contents.items()})


def unpack(data: bytes, upgrades: Mapping[int, Upgrade]) -> tuple[Header, Arrays]:
    """Return a file's header and arrays as the newest format has them.

    `upgrades` has a step for each older format, which carries it to the next.
    """
    return _upgraded(load(data), upgrades)


class File:
    """A file of which only some arrays, or some rows, are read. Safetensors does that only on disk.

    `read` returns the bytes from one place up to another.
    """

    def __init__(self, read: Callable[[int, int], bytes]) -> None:
        self._read = read
        self._arrays_at = 8 + int.from_bytes(read(0, 8), "little")
        self._index = json.loads(read(8, self._arrays_at))

    def length_of(self, name: str) -> int:
        return int(self._index[name]["shape"][0])

    def array(self, name: str, rows: slice = ALL_ROWS) -> NDArray[Any]:
        """Return consecutive rows of one array."""
        entry = self._index[name]
        length, *row_shape = entry["shape"]
        start, stop, _ = rows.indices(length)
        dtype = np.dtype(TYPES[entry["dtype"]])
        row_bytes = dtype.itemsize * math.prod(row_shape)
        at = self._arrays_at + entry["data_offsets"][0]
        data = self._read(at + start * row_bytes, at + stop * row_bytes)
        return np.frombuffer(data, dtype).reshape(stop - start, *row_shape)

    def unpack(self, rows: slice, upgrades: Mapping[int, Upgrade]) -> tuple[Header, Arrays]:
        """Like the function `unpack`, but with only these rows of each array."""
        arrays = {
            name: self.array(name, ALL_ROWS if name in ("format", "header") else rows)
            for name in self._index
        }
        return _upgraded(arrays, upgrades)


def _upgraded(arrays: Arrays, upgrades: Mapping[int, Upgrade]) -> tuple[Header, Arrays]:
    stored_format = int(arrays.pop("format")[0])
    if stored_format > FORMAT:
        raise WrongState("A newer Taskbook made this model. Upgrade Taskbook to use it.")
    header = json.loads(arrays.pop("header").tobytes())
    for older_format in range(stored_format, FORMAT):
        header = upgrades[older_format](header)
    return header, arrays
