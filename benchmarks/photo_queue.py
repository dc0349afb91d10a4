"""How many labels the queue of a book of photos needs to be as right as 560 random ones.

FOLDER holds the pictures, and one CSV file with a column `photo` and a column for each target.
Its labels are replayed. Each seed deals the photos into ten parts, and each part in turn is unseen
while the rest wait in the queue, a fifth of them drawn at random as scoring records. The queue is
ordered again after every 10 labels. For cheapness the judge is a logistic head on the features and
not the book's own model, and principal components are taken once, of all the photos. The second
table is about the gallery.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import fresh_site, print_table
from taskbook.methods import likeness, logistic, look_alikes, photo_order
from taskbook.model.dataset import TEST_ONE_IN
from taskbook.services.labels.gallery import GROUP
from taskbook.services.runs import photo_reading
from taskbook.spec import jpegs
from tests.support import photos

RANDOM_LABELS = 560
REORDER_EVERY = 10
SIZES = (50, 100, 200, 240, 280, 320, 400, RANDOM_LABELS)
PARTS = 10
# The best of those tried for random labels.
JUDGES_PENALTY = 0.1
JUDGES_COMPONENTS = 256


def features_of(folder, names, cache):
    """Return the photos' features, from the cache if it exists. Otherwise it is written."""
    if cache and cache.exists():
        stored = np.load(cache)
        by_name = dict(zip(stored["names"].tolist(), stored["features"], strict=True))
        return np.array([by_name[name] for name in names], float)
    with fresh_site() as site:
        book = site.create_book(**photos.FIELDS).row()
        pictures = [jpegs.normalised((folder / name).read_bytes()) for name in names]
        encoded = photo_reading.read_here(site.db, book, pictures)
    features = np.array([photo.features for photo in encoded], float)
    if cache:
        np.savez(cache, names=names, features=features)
    return features


def queue_order(points, levels, random):
    """Return the rows in the order in which the queue has them labelled."""
    is_scoring = random.integers(TEST_ONE_IN, size=len(points)) == 0
    labelled = np.empty(0, int)
    while len(labelled) < min(RANDOM_LABELS, len(points)):
        waiting = np.setdiff1d(np.arange(len(points)), labelled)
        chosen = photo_order.labelling_order(
            points[waiting], points[labelled], levels[labelled], is_scoring[waiting], REORDER_EVERY
        )
        labelled = np.append(labelled, waiting[chosen])
    return labelled


def share_right(points, levels, labelled, unseen):
    one_hot = np.eye(levels.max() + 1)[levels[labelled]]
    weights = logistic.fit(points[labelled], one_hot, JUDGES_PENALTY)
    return np.mean((points[unseen] @ weights[:-1] + weights[-1]).argmax(axis=1) == levels[unseen])


def replay(points, judged, levels, seed):
    """Return the share right after each of `SIZES`, in random order and in the queue's."""
    random = np.random.default_rng(seed)
    by_part = []
    for unseen in np.array_split(random.permutation(len(levels)), PARTS):
        pool = random.permutation(np.setdiff1d(np.arange(len(levels)), unseen))
        queued = pool[queue_order(points[pool], levels[pool], random)]
        by_part.append(
            [
                [share_right(judged, levels, order[:size], unseen) for size in SIZES]
                for order in (pool, queued)
            ]
        )
    return np.mean(by_part, axis=0)


def gallery_presses(features, levels):
    """Return the groups that grade every photo, their answers, and the share that were odd."""
    points = likeness.unit(features)
    waiting = np.random.default_rng(0).permutation(len(levels))
    groups = answers = odd = 0
    while len(waiting):
        group = look_alikes.around(points[waiting], 0, GROUP)
        counts = np.bincount(levels[waiting[group]])
        groups += 1
        answers += np.count_nonzero(counts)
        odd += len(group) - counts.max()
        waiting = np.delete(waiting, group)
    return groups, answers, f"{odd / len(levels):.0%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path, help="a .npz file with `names` and `features`")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    [sheet] = options.folder.glob("*.csv")
    rows = list(csv.DictReader(sheet.read_text(encoding="utf-8").splitlines()))
    features = features_of(options.folder, [row.pop("photo") for row in rows], options.cache)
    points = photo_order.points_of(features)
    judged = photo_order.points_of(features, JUDGES_COMPONENTS)
    targets = {
        key: np.unique([row[key] for row in rows], return_inverse=True)[1] for key in rows[0]
    }
    table = []
    for key, levels in targets.items():
        with threadpool_limits(1):
            replays = [replay(points, judged, levels, seed) for seed in range(options.seeds)]
        curves = np.mean(replays, axis=0)
        for way, curve in zip(("random", "queue"), curves, strict=True):
            right = dict(zip(SIZES, curve, strict=True))
            enough = next((size for size in SIZES if right[size] >= curves[0][-1]), "more")
            table.append([key, way, *(f"{share:.1%}" for share in curve), enough])
    print_table(["Target", "Order", *map(str, SIZES), "Labels to match"], table)
    print()
    print_table(
        ["Target", "Groups", "Answers given", "Odd ones"],
        ([key, *gallery_presses(features, levels)] for key, levels in targets.items()),
    )


if __name__ == "__main__":
    main()
