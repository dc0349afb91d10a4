"""Finds the part of a photo that counted in an answer.

A model reads a photo through a few scores. `PhotoEncoder.read` maps what each patch of the picture
adds to each of them, and `heat` mixes those maps by what each score did to the answer.
"""

import numpy as np
import scipy

from taskbook.methods.arrays import Floats
from taskbook.model import coding
from taskbook.model.heads import Head
from taskbook.model.network import Model
from taskbook.model.scores import Projection
from taskbook.spec import Values
from taskbook.spec.pictures import FEATURES

# A score's effect is its mean slope at so many points, from a typical photo's to the case's.
STEPS = 8
NUDGE = 0.1
# Every patch adds a little. The map is blurred by so many patches, and this share is left cold.
BLUR = 0.8
COLD_SHARE = 0.8


def directions(model: Model) -> Floats:
    """Return what to ask `PhotoEncoder.read` to map, for a photo of any field."""
    model.check_photo_encoder()
    projections = _projections(model)
    weights = (projection.weights.array for projection in projections)
    origins = (np.tile(each.typical.array, (each.count, 1)) for each in projections)
    return np.vstack([np.empty((0, FEATURES)), *weights, *origins])


def heat(model: Model, case: Values, key: str, target: str, maps: Floats) -> Floats | None:
    """Return (down, across), from 0 to 1: how far each patch of a case's photo led to its answer.

    `key` is the photo's field, and `maps` are the encoder's for `directions`. The answer is the
    likeliest level, or how far a number is from a typical photo's. None if no patch counted.
    """
    spec = model.spec
    [codes] = coding.cases(spec, [case])
    first = spec.column_owners.index([parameter.key for parameter in spec.parameters].index(key))
    [head] = (head for head in model.heads if head.target.key == target)
    for projection in _projections(model):
        own, maps = maps[: projection.count], maps[projection.count :]
        if projection.first == first and not np.isnan(codes[first]):
            by_patch = np.tensordot(_slopes(model, projection, codes, head), own, 1)
            blurred = scipy.ndimage.gaussian_filter(by_patch, BLUR)
            above_usual = np.maximum(blurred - np.quantile(blurred, COLD_SHARE), 0)
            return above_usual / above_usual.max() if above_usual.any() else None
    return None


def _projections(model: Model) -> list[Projection]:
    return [table for table in model.encoder.scores if isinstance(table, Projection)]


def _slopes(model: Model, projection: Projection, codes: Floats, head: Head) -> Floats:
    """Return how fast each of a photo's scores moves the prediction toward the case's answer."""
    [scores] = projection.apply(codes[None])
    along = np.linspace(0, 1, STEPS)[:, None, None] * scores
    # (steps, 1 + scores, scores): each point, and then that point with each score nudged.
    tried = along + NUDGE * np.eye(projection.count + 1, projection.count, k=-1)
    encoder = model.encoder
    scored = np.tile(encoder.with_scores(codes[None]), (STEPS * (projection.count + 1), 1))
    scored[:, encoder.score_columns(projection, len(codes))] = np.vstack(list(tried))
    outputs = model.network.outputs(encoder.apply_to_scored(scored))
    predicted = model.read(outputs)[:, head.columns].reshape(STEPS, projection.count + 1, -1)
    answered = predicted[..., predicted[-1, 0].argmax()]
    toward = 1 if head.target.options else np.sign(answered[-1, 0] - answered[0, 0])
    return np.asarray(toward * (answered[:, 1:] - answered[:, :1]).mean(axis=0))
