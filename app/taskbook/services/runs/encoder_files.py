"""Getting the photo encoder's files: from Hugging Face by name, or from a folder."""

import hashlib
import logging
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from threading import RLock
from typing import Any

from taskbook.errors import Invalid, WrongState
from taskbook.messages import Setback
from taskbook.messages.photo_reading import (
    EncoderFileDiffers,
    EncoderFileMissing,
    EncoderNotDownloaded,
)
from taskbook.settings import Settings
from taskbook.spec.pictures import ENCODER_MODEL, ENCODER_REVISION

# The files of `ENCODER_REVISION` that are used. Neither holds code.
SHA256 = {
    "config.json": "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d",
    "model.safetensors": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
}
TOTAL_BYTES = 88_250_507

# Is told the share that has been downloaded.
ShowShare = Callable[[float], None]

log = logging.getLogger(__name__)


def folder(settings: Settings, show: ShowShare) -> Path:
    """Return a folder that holds just the pinned files, or raise `Setback` with what to do."""
    if settings.photo_encoder:
        _check(settings.photo_encoder)
        return settings.photo_encoder
    return _from_hub(show)


def fill(destination: Path, show: ShowShare) -> None:
    """Put the files in a folder, for a server with no internet."""
    try:
        source = _from_hub(show)
    except Setback as setback:
        raise WrongState(
            f"{ENCODER_MODEL} could not be downloaded. This computer must reach huggingface.co."
        ) from setback
    try:
        destination.mkdir(parents=True, exist_ok=True)
        for name in SHA256:
            shutil.copyfile(source / name, destination / name)
    except OSError as error:
        raise Invalid(f"Cannot write to {destination}: {error.strerror or error}.") from None


def _check(holding: Path) -> None:
    for name, expected in SHA256.items():
        path = holding / name
        try:
            with path.open("rb") as file:
                found = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError:
            raise Setback(EncoderFileMissing(path=str(path))) from None
        if found != expected:
            raise Setback(EncoderFileDiffers(path=str(path)))


def _from_hub(show: ShowShare) -> Path:
    """Return the folder in Hugging Face's cache. The network is used only if that lacks a file."""
    cached = _download(show, afresh=False)
    try:
        _check(cached)
    except Setback:
        _check(_download(show, afresh=True))
    return cached


def _download(show: ShowShare, afresh: bool) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # It is read at the import.
    from huggingface_hub import constants, hf_hub_download
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(disable=True, initial=options.get("initial", 0))
            show(0)

        def update(self, n: float = 1) -> None:
            self.n += n
            show(min(self.n / TOTAL_BYTES, 1))

    Bar.set_lock(RLock())  # Its own is a semaphore, which a stopped process would leak.
    try:
        paths = [
            hf_hub_download(
                ENCODER_MODEL,
                name,
                revision=ENCODER_REVISION,
                token=False,
                force_download=afresh,
                tqdm_class=Bar,
            )
            for name in SHA256
        ]
    # The hub's, its HTTP client's and its storage client's errors have no base in common.
    except Exception as error:
        log.warning("The photo encoder could not be downloaded: %r", error)
        cause = EncoderNotDownloaded(model=ENCODER_MODEL, cache=constants.HF_HUB_CACHE)
        raise Setback(cause) from error
    return Path(paths[0]).parent
