"""Draws which part of a photo counted in an answer, as a veil over the rest of it."""

import base64
import io
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from taskbook.methods.arrays import Floats
from taskbook.model import photo_reasons
from taskbook.model.answer import Answer
from taskbook.model.bundle import Bundle
from taskbook.spec import Field

# The veil's opacity, of 255, where nothing counted.
DARKEST = 190
# A patch that counted this much, as a share of the most that any did, is left quite clear.
CLEAR_FROM = 0.6
# A browser would enlarge single patches into crosses.
PIXELS_A_PATCH = 4


class Spotlight(NamedTuple):
    field: Field
    digest: str
    veil: str  # A PNG data URL, to be stretched over the photo.


def spotlights(
    bundle: Bundle, case: Mapping[str, Any], answer: Answer
) -> dict[str, list[Spotlight]]:
    """Return, by target, one for each of the case's photos of which some part counted."""
    by_target: dict[str, list[Spotlight]] = {target: [] for target in answer.targets}
    for field in bundle.spec.photo_parameters:
        if photo := case.get(field.key):
            for target, shown in by_target.items():
                heat = photo_reasons.heat(bundle.model, dict(case), field.key, target, photo.maps)
                if heat is not None:
                    shown.append(Spotlight(field, photo, _veil(heat)))
    return by_target


def _veil(heat: Floats) -> str:
    opacity = Image.fromarray((DARKEST * (1 - heat / CLEAR_FROM).clip(0)).astype(np.uint8))
    size = (opacity.width * PIXELS_A_PATCH, opacity.height * PIXELS_A_PATCH)
    veil = Image.new("LA", size)
    veil.putalpha(opacity.resize(size, Image.Resampling.BICUBIC))
    file = io.BytesIO()
    veil.save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
