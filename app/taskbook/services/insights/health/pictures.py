"""Readies a book's photos for the checks, which ask only whether two are the same picture."""

from dataclasses import replace

import numpy as np

from taskbook.methods import lipschitz
from taskbook.methods.arrays import Floats, Ints
from taskbook.model import coding
from taskbook.services.records.frames import Frame
from taskbook.services.records.same_pictures import Pictures


def by_number(frame: Frame, pictures: Pictures) -> Frame:
    """Return the frame with each photo's code as the number of its picture, which copies share."""
    spec = frame.spec
    if not spec.photo_parameters:
        return frame
    x = frame.x.copy()
    for parameter, columns in zip(spec.photo_parameters, coding.photo_columns(spec), strict=True):
        numbers = [pictures.get(record_id, {}).get(parameter.key) for record_id in frame.ids]
        x[:, columns] = np.array(numbers, float)[:, None]
    return replace(frame, x=x)


def comparable(frame: Frame) -> Floats:
    """Return codes that are equal only for the same case, of a frame from `by_number`.

    Where most records have a photo, that is what tells cases apart, so no two gaps in it are equal.
    """
    x = frame.x.copy() if frame.spec.photo_parameters else frame.x
    for columns in coding.photo_columns(frame.spec):
        gaps = np.flatnonzero(np.isnan(x[:, columns.start]))
        if len(gaps) < len(x) / 2:
            x[gaps, columns.start] = -1 - gaps
    return x


def repeated(frame: Frame) -> list[Ints]:
    """Return the rows of each picture that a frame from `by_number` has twice in one field."""
    groups: list[Ints] = []
    for columns in coding.photo_columns(frame.spec):
        rows = np.flatnonzero(~np.isnan(frame.x[:, columns.start]))
        groups += [rows[same] for same in lipschitz.equal_rows(frame.x[rows, columns.start, None])]
    return groups
