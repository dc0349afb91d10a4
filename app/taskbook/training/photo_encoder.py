"""The pretrained network that turns a photo into features. Only a book with photos loads it.

The features are three parts, side by side. `benchmarks/photos.py` measures them.
  The class token says what the picture is of.
  The tallies say how much of it wakes each neuron of a few blocks, which is how small spots count.
  The miniature, as `methods/copies.py` reads it, tells a copy from a look-alike.
"""

import io
import math
from contextlib import ExitStack
from pathlib import Path
from threading import Lock

import numpy as np
import torch
from PIL import Image
from transformers import Dinov2Model
from transformers.utils import logging

from taskbook.methods import copies
from taskbook.methods.arrays import Floats
from taskbook.spec.pictures import FEATURES

PATCH_PIXELS = 14
PATCHES = 392
# Of the red, green and blue of the pictures that it was trained on.
MEANS = (0.485, 0.456, 0.406)
DEVIATIONS = (0.229, 0.224, 0.225)
# With this factor, the class token and the tallies count alike in how far apart two photos are.
TOKEN_SCALE = 0.1
TALLIED_BLOCKS = (3, 7, 10)  # From 0.
# Each tally adds up this many neurons, which loses less than to leave neurons out.
SIGNS = np.array([1.0, -1.0, 1.0, -1.0])
LEAST_ACTIVITY = 1e-12


def run_quietly_on_one_core() -> None:
    """Leave this machine's other cores to the web process, and keep progress bars out of logs."""
    torch.set_num_threads(1)
    logging.disable_progress_bar()


class PhotoEncoder:
    """`folder` holds the encoder's `config.json` and `model.safetensors`."""

    def __init__(self, folder: Path) -> None:
        self._network = Dinov2Model.from_pretrained(folder, use_safetensors=True)
        self._one_at_a_time = Lock()

    def features(self, jpeg: bytes) -> Floats:
        """Return a photo's `spec.pictures.FEATURES` features."""
        return self.read(jpeg, np.empty((0, FEATURES)))[0]

    def read(self, jpeg: bytes, directions: Floats) -> tuple[Floats, Floats]:
        """Return the features, and what each patch adds to each of some scores.

        `directions` (2 × scores, features) holds each score's weights, and then for each the
        features from which it counts. The maps are (scores, down, across), over the whole picture.
        Each adds up to the tallies' part in its score. The class token belongs to no one patch.
        """
        with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as opened:
            image = opened.convert("RGB")
        across, down = _patches(image)
        token, activity = self._run(_pixels(image, across, down))
        roots = np.sqrt(activity.mean(axis=0))
        tallies = SIGNS @ roots.reshape(len(SIGNS), -1)
        features = np.concatenate([TOKEN_SCALE * token, tallies, _miniature(image)])

        weights, origins = np.split(directions[:, len(token) : len(token) + len(tallies)], 2)
        return features, _by_patch(activity, weights, tallies - origins).reshape(-1, down, across)

    @torch.inference_mode()
    def _run(self, pixels: torch.Tensor) -> tuple[Floats, Floats]:
        """Return the class token, and the activity (patches, neurons) in the tallied blocks."""
        activities: list[torch.Tensor] = []

        def keep(_: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
            activities.append(inputs[0][0, 1:].relu())

        with self._one_at_a_time, ExitStack() as hooks:
            for block in TALLIED_BLOCKS:
                reader = self._network.get_submodule(f"encoder.layer.{block}.mlp.fc2")
                hooks.enter_context(reader.register_forward_pre_hook(keep))
            tokens = self._network(pixels[None]).last_hidden_state
        return tokens[0, 0].numpy(), torch.hstack(activities).numpy()


def _by_patch(activity: Floats, weights: Floats, changes: Floats) -> Floats:
    """Return (scores, patches), from the weights and changes (scores, tallies).

    A tally's change is put down to the neurons that move it that way, where they are most active.
    """
    maps = np.zeros((len(weights), len(activity)))
    if not len(weights):
        return maps
    for sign in (1, -1):
        by_neuron = activity.reshape(len(activity), len(SIGNS), -1)[:, sign == SIGNS]
        squares = np.square(by_neuron).sum(axis=1) + LEAST_ACTIVITY
        maps += (weights * changes * (sign * changes > 0)) @ (squares / squares.sum(axis=0)).T
    return maps


def _patches(image: Image.Image) -> tuple[int, int]:
    """Return the patches across and down: about `PATCHES` in all, in the picture's shape."""
    across = min(max(round(math.sqrt(PATCHES * image.width / image.height)), 1), PATCHES)
    return across, round(PATCHES / across)


def _pixels(image: Image.Image, across: int, down: int) -> torch.Tensor:
    """Return (colours, height, width), as the network takes them."""
    size = (across * PATCH_PIXELS, down * PATCH_PIXELS)
    colours = np.asarray(image.resize(size, Image.Resampling.BICUBIC))
    return torch.from_numpy((colours / 255 - MEANS) / DEVIATIONS).float().permute(2, 0, 1)


def _miniature(image: Image.Image) -> Floats:
    # In two steps, as a box of whole pixels would lie otherwise in a copy of another size.
    grey = image.convert("F").resize((copies.SIDE**2,) * 2, Image.Resampling.BILINEAR)
    greys: Floats = np.asarray(grey.reduce(copies.SIDE))
    return greys.ravel() * copies.GREY_STEP
