"""A model learns from photos, and knows one that it cannot judge."""

import json
from dataclasses import replace

import numpy as np
import onnx
import pytest

from taskbook.errors import Invalid, WrongState
from taskbook.messages.answers import PhotoUnlikeAny, TooFewPhotos, ValuesUnknown
from taskbook.model import coding, onnx_export, photo_reasons
from taskbook.model.answer import answer
from taskbook.model.bundle import Bundle
from taskbook.model.cases import doubts
from taskbook.model.dataset import Dataset, Example
from taskbook.model.recipe import Recipe
from taskbook.model.seen import seen_by_column
from taskbook.spec import Spec
from taskbook.spec.pictures import ENCODER, FEATURES
from taskbook.training import splits
from taskbook.training.encoded_targets import EncodedTargets
from taskbook.training.inputs import Inputs
from taskbook.training.learners.linear import Linear
from tests.model.test_onnx import assert_onnx_agrees
from tests.support import photos, vectors
from tests.support.models import dataset, number_field, trained

ALONE = Spec(**photos.FIELDS)
# The leaf tells the stress. The loss goes by the rain, and by the underside where that was seen.
SPEC = Spec(
    parameters=[
        *photos.FIELDS["parameters"],
        number_field("rain"),
        {"key": "turned", "type": "boolean"},
        {"key": "underside", "type": "photo", "shown_if": {"key": "turned", "levels": [True]}},
    ],
    targets=[*photos.FIELDS["targets"], number_field("loss", high=100)],
)
RUST = photos.encoded("rust", 900)
STRANGE = photos.encoded(photos.STRANGE)
CASE = {"leaf": RUST, "rain": 5, "turned": True, "underside": photos.encoded("miner", 901)}


def mixed_rows(count):
    random = np.random.default_rng(0)
    for at, (values, verdicts) in enumerate(photos.rows(count)):
        rain, underside = random.uniform(0, 10), random.choice(["healthy", "miner"])
        values |= {"rain": rain, "turned": at % 4 > 0}
        loss = 10 + 3 * rain
        if values["turned"]:
            values["underside"] = photos.encoded(str(underside), count + at)
            loss += 30 if underside == "miner" else 0
        if at % 25 == 0:
            del values["leaf"]
        yield values, verdicts | {"loss": loss}


@pytest.fixture(scope="module")
def bundle():
    return Bundle.from_bytes(trained(dataset(mixed_rows(120), SPEC)).bundle.to_bytes())


def ask(bundle, **changes):
    return next(answer(1, bundle, [CASE | changes], explain=True, costs={"stress": {"rust": 5}}))


def test_each_target_is_learnt_from_the_photo_and_the_number_that_tell_it(bundle):
    given = ask(bundle)
    with_a_clean_underside = ask(bundle, underside=photos.encoded("healthy", 902))

    assert given.targets["stress"].decision == "rust"
    assert given.targets["loss"].value == pytest.approx(55, abs=4)
    assert with_a_clean_underside.targets["loss"].value == pytest.approx(25, abs=4)
    assert not given.warnings


def test_a_photo_is_one_reason(bundle):
    reasons = ask(bundle).targets["stress"].contributions

    assert list(reasons) == ["leaf", "rain", "turned", "underside"]
    assert reasons["leaf"] > 0.5


def test_a_missing_photo_is_averaged_over(bundle):
    given = ask(bundle, leaf=None)

    assert given.warnings == [ValuesUnknown(names={"leaf": "leaf"})]
    assert max(given.targets["stress"].probabilities.values()) < 0.55
    assert given.targets["stress"].decision is None
    assert given.targets["loss"].to_act_on == pytest.approx(55, abs=5)


def test_a_photo_unlike_any_gets_no_decision_even_with_costs(bundle):
    given = ask(bundle, leaf=STRANGE)

    assert given.warnings == [PhotoUnlikeAny(key="leaf", name="leaf")]
    assert [target.to_act_on for target in given.targets.values()] == [None, None]


def test_new_photos_of_known_kinds_are_seldom_taken_for_strange(bundle):
    cases = [CASE | {"leaf": photos.encoded(photos.kind_of(at), 1000 + at)} for at in range(150)]

    assert sum(bool(given.warnings) for given in answer(1, bundle, cases, explain=False)) <= 3


def test_a_photo_that_is_not_encoded_is_never_answered_as_unknown(bundle):
    with pytest.raises(WrongState):
        ask(bundle, leaf=str(RUST))


def test_a_bundle_of_another_encoder_refuses_and_is_no_rival(bundle):
    assert bundle.model.photo_encoder == ENCODER
    other = replace(bundle, model=replace(bundle.model, photo_encoder="another"))
    stored = Bundle.from_bytes(other.to_bytes())

    assert not stored.model.suits(SPEC)
    for use in (ask, onnx_export.export):
        with pytest.raises(WrongState):
            use(stored)


def test_onnx_takes_the_features_and_says_so(bundle):
    changes = [{}, {"leaf": None}, {"leaf": STRANGE}, {"underside": STRANGE, "turned": False}]

    assert_onnx_agrees(vectors.Trial(bundle.to_bytes(), [CASE | some for some in changes], {}))
    metadata = onnx.load_from_string(onnx_export.export(bundle)).metadata_props
    [needs] = (json.loads(entry.value) for entry in metadata if entry.key == "inputs")
    assert ENCODER in needs["leaf"]


@pytest.mark.parametrize(("key", "target"), [("leaf", "stress"), ("underside", "loss")])
def test_the_heat_is_on_the_patch_that_led_to_the_answer(bundle, key, target):
    patches = np.array([[photos.features("healthy", at) for at in range(3)]] * 2)
    patches[1, 2] = CASE[key].features
    weights, _ = np.split(photo_reasons.directions(bundle.model), 2)
    maps = np.moveaxis(patches @ weights.T, 2, 0)

    heat = photo_reasons.heat(bundle.model, CASE, key, target, maps)

    assert np.argwhere(heat > 0.5).tolist() == [[1, 2]]


def test_a_learner_gets_a_few_scores_that_never_saw_their_own_rows():
    kinds = np.random.default_rng(0).choice(photos.KINDS, 90).tolist()
    twice = [
        ({"leaf": photos.encoded("rust", at)}, {"stress": kind}) for at, kind in enumerate(kinds)
    ] * 2
    data = dataset(twice, ALONE)
    targets = EncodedTargets.standardised(data)

    scores = Inputs.of(data, targets).x

    assert scores.shape == (180, 3)
    assert abs(np.corrcoef(scores.ravel(), targets.wanted.ravel())[0, 1]) < 0.2


def test_a_few_photos_are_ignored_and_none_is_kept():
    data = dataset(photos.rows(3) * 3, ALONE)
    seen = seen_by_column(ALONE, data.x)
    [codes] = coding.cases(ALONE, [CASE])

    assert not Linear().fit(data).model.encoder.scores
    assert seen[0].usual is None
    assert doubts(ALONE, seen, CASE, codes) == [TooFewPhotos(key="leaf", name="leaf")]


@pytest.mark.parametrize("subjects", [0, 4])
def test_a_few_pictures_that_are_often_repeated_are_still_never_parted(subjects):
    rows = enumerate(photos.rows(7) * 4)
    examples = (Example(*row, at, subjects and f"plot {at % subjects}") for at, row in rows)

    assert len(set(Dataset.of(ALONE, examples).group)) == 7


def test_scoring_on_the_newest_never_trains_on_their_pictures():
    rows = photos.rows(40)
    rows[39] = rows[3]
    examples = (Example(*row, at, f"plot {at % 6}", time=at) for at, row in enumerate(rows))

    split = splits.forward(Dataset.of(ALONE, examples))

    assert np.flatnonzero(~split.train & ~split.test).tolist() == [3]


def test_a_stored_dataset_keeps_its_features_in_two_bytes_each():
    data = dataset(mixed_rows(50), SPEC)
    stored = data.to_bytes()

    np.testing.assert_array_equal(Dataset.from_bytes(stored).x, data.x)
    assert len(stored) < 1.1 * 50 * 2 * 2 * FEATURES


def test_a_classic_network_refuses_photos():
    with pytest.raises(Invalid, match="leaf"):
        Recipe(recipe="dense").check_suits(ALONE, 100)
