"""The pretrained network that turns a photo into features. Only a book with photos loads it."""

import io
import math
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import Dinov2Model

from taskbook.methods.arrays import Floats
from taskbook.spec.pictures import FEATURES

PATCH_PIXELS = 14
PATCHES = 242
# Of the red, green and blue of the pictures that it was trained on.
MEANS = (0.485, 0.456, 0.406)
DEVIATIONS = (0.229, 0.224, 0.225)


class PhotoEncoder:
    """`folder` holds the encoder's `config.json` and `model.safetensors`."""

    def __init__(self, folder: Path) -> None:
        self._network = Dinov2Model.from_pretrained(folder, use_safetensors=True)

    def features(self, jpeg: bytes) -> Floats:
        """Return a photo's `spec.pictures.FEATURES` features."""
        return self.read(jpeg, np.empty((0, FEATURES)))[0]

    @torch.inference_mode()
    def read(self, jpeg: bytes, directions: Floats) -> tuple[Floats, Floats]:
        """Return the features, and what each patch adds to each of `directions` (any, features).

        The maps are (directions, down, across), and cover the whole picture.
        """
        pixels = _pixels(jpeg)
        tokens = self._network(pixels[None]).last_hidden_state[0].numpy()
        down, across = (side // PATCH_PIXELS for side in pixels.shape[1:])
        return tokens[0], (directions @ tokens[1:].T).reshape(-1, down, across)


def _pixels(jpeg: bytes) -> torch.Tensor:
    """Return (colours, height, width), scaled to about `PATCHES` patches in the same shape."""
    with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
        across = min(max(round(math.sqrt(PATCHES * image.width / image.height)), 1), PATCHES)
        size = (across * PATCH_PIXELS, round(PATCHES / across) * PATCH_PIXELS)
        colours = np.asarray(image.convert("RGB").resize(size, Image.Resampling.BICUBIC))
    return torch.from_numpy((colours / 255 - MEANS) / DEVIATIONS).float().permute(2, 0, 1)
