"""The one file format of datasets and bundles: safetensors, with a JSON header as one array."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from safetensors.numpy import load, save

from taskbook.errors import WrongState

FORMAT = 1

Arrays = dict[str, NDArray[Any]]


def pack(header: BaseModel, arrays: Mapping[str, NDArray[Any]]) -> bytes:
    text = np.frombuffer(header.model_dump_json().encode(), dtype=np.uint8)
    whole = {"format": np.array([FORMAT]), "header": text, **arrays}
    return save({name: np.ascontiguousarray(array) for name, array in whole.items()})


def unpack(data: bytes) -> tuple[bytes, Arrays]:
    arrays = load(data)
    if arrays.pop("format")[0] > FORMAT:
        raise WrongState("A newer Taskbook made this model. Upgrade Taskbook to use it.")
    return arrays.pop("header").tobytes(), arrays
