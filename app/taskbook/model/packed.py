"""An array inside a JSON header, at a tenth of the size of its digits."""

import base64
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import BaseModel

from taskbook.methods.arrays import Floats

STORED_TYPE = "<f2"


class Packed(BaseModel):
    """Numbers in half precision, as multiples of `unit`."""

    shape: list[int]
    unit: float
    base64: str

    @classmethod
    def of(cls, array: Floats) -> Self:
        unit = float(np.abs(array).max(initial=0)) or 1.0
        halved = (array / unit).astype(STORED_TYPE).tobytes()
        return cls(shape=list(array.shape), unit=unit, base64=base64.b64encode(halved).decode())

    @cached_property
    def array(self) -> Floats:
        halved = np.frombuffer(base64.b64decode(self.base64), STORED_TYPE)
        return np.asarray(self.unit * halved.astype(float).reshape(self.shape))
