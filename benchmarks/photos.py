"""Default runs on photos, beside a logistic head on the encoder's class token.

    python -m benchmarks.photos FOLDER [--cache FILE.npz]

The folder has `leaves.csv`, whose first column names its pictures and whose others are choices.
A hash of the names deals them into fifths, and each in turn is unseen. Copies stay together.
"""

import argparse
import csv
import hashlib
import time
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from taskbook.messages.answers import PhotoUnlikeAny
from taskbook.methods import copies, logistic
from taskbook.model.answer import answer
from taskbook.model.coding import level_name
from taskbook.model.dataset import Dataset, Example
from taskbook.services.runs import encoder_files
from taskbook.settings import Settings
from taskbook.spec import Spec, jpegs
from taskbook.spec.pictures import EncodedPhoto
from taskbook.training import pipeline
from taskbook.training.photo_encoder import TOKEN_SCALE, PhotoEncoder

FIFTHS = 5
LABELS = (25, 50, 100, 200, 400)
# With so many labels, only the first few fifths are tried.
FIFTHS_WITH_FEWER_LABELS = 3
TOKEN_FEATURES = 384
FLOOR_ALPHA = 20.0
BY_TARGET = ["right, %", "floor, %", "its own score, %", "plausible holds it, %"]


def features_of(folder, names, cache):
    """Return each picture's features, as a book would store them."""
    if cache and cache.exists():
        with np.load(cache) as kept:
            by_name = dict(zip(kept["names"], kept["features"], strict=True))
        return np.array([by_name[name] for name in names])
    encoder = PhotoEncoder(encoder_files.folder(Settings(), lambda share: None))
    started = time.process_time()
    pictures = (jpegs.normalised((folder / name).read_bytes()) for name in names)
    features = np.array([encoder.features(jpeg) for jpeg in pictures], np.float16)
    print(f"{(time.process_time() - started) / len(names):.2f} CPU seconds a photo\n")
    if cache:
        with cache.open("wb") as file:
            np.savez(file, names=names, features=features)
    return features


def floor(train, test, position):
    """Return the share of the test rows that a logistic head on the class token gets right."""
    x, unseen = (data.x[:, :TOKEN_FEATURES] / TOKEN_SCALE for data in (train, test))
    levels = np.arange(train.spec.targets[position].output_width)
    centre = x.mean(axis=0)
    weights = logistic.fit(x - centre, 1.0 * (train.y[:, [position]] == levels), FLOOR_ALPHA)
    likeliest = ((unseen - centre) @ weights[:-1] + weights[-1]).argmax(axis=1)
    return np.mean(likeliest == test.y[:, position])


def figures(spec, train, test):
    """Return the cells of a row, for one run on some examples."""
    data = Dataset.of(spec, train)
    started = time.process_time()
    result = pipeline.train(data, pipeline.TrainingConfig())
    seconds = time.process_time() - started
    answers = list(answer(1, result.bundle, [example.values for example in test], explain=False))
    shares = []
    for position, target in enumerate(spec.targets):
        truths = [example.verdicts[target.key] for example in test]
        pairs = list(zip(truths, (given.targets[target.key] for given in answers), strict=True))
        shares += [
            np.mean([given.value == truth for truth, given in pairs]),
            floor(data, Dataset.of(spec, test), position),
            result.report.scores[target.key].accuracy,
            np.mean([level_name(truth) in given.plausible for truth, given in pairs]),
        ]
    strange = [PhotoUnlikeAny in map(type, given.warnings) for given in answers]
    return [*np.multiply(100, [*shares, np.mean(strange)]), seconds]


def rows(spec, examples, fifths):
    for labels in (*LABELS, None):
        runs = []
        for fifth in range(FIFTHS_WITH_FEWER_LABELS if labels else FIFTHS):
            others = np.random.default_rng(fifth).permutation(np.flatnonzero(fifths != fifth))
            train = [examples[row] for row in others[:labels]]
            runs.append(
                figures(spec, train, [examples[row] for row in np.flatnonzero(fifths == fifth)])
            )
        yield [labels or "all", *np.mean(runs, axis=0).tolist()]
    yield ["all, the first fifth alone", *map(float, runs[0])]


def leaves(folder, cache):
    """Return the spec of the folder's book, an example for each leaf, and its fifth."""
    with (folder / "leaves.csv").open(encoding="utf-8", newline="") as file:
        (photo, *keys), *sheet = csv.reader(file)
    names, *verdicts = zip(*sheet, strict=True)
    targets = [
        {"key": key, "type": "choice", "levels": sorted(set(levels))}
        for key, levels in zip(keys, verdicts, strict=True)
    ]
    spec = Spec(parameters=[{"key": photo, "type": "photo"}], targets=targets)
    features = features_of(folder, names, cache)
    examples = [
        Example({photo: EncodedPhoto.of(name, own)}, dict(zip(keys, cells, strict=True)), at)
        for at, ((name, *cells), own) in enumerate(zip(sheet, features, strict=True))
    ]
    fifths = [int(hashlib.sha256(name.encode()).hexdigest(), 16) % FIFTHS for name in names]
    return spec, examples, np.array(fifths)[copies.pictures(features)]


@pipeline.on_one_thread()
def main(folder, cache):
    spec, examples, fifths = leaves(folder, cache)
    header = [f"{target.key}: {figure}" for target in spec.targets for figure in BY_TARGET]
    print_table(
        ["Labels", *header, "Taken for strange, %", "Run, CPU s"],
        rows(spec, examples, fifths),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps the features between runs")
    main(**vars(parser.parse_args()))
