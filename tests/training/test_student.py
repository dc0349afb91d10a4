"""The default recipe: what its teachers add, and what its student does with unknown values."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from taskbook.model.answer import answer
from taskbook.model.bundle import Bundle
from taskbook.model.dataset import Dataset, Example
from taskbook.model.network import ROWS_AT_ONCE, ROWS_ENCODED_AT_ONCE
from taskbook.spec import Spec
from taskbook.training import gaps
from taskbook.training.held_out import HeldOut
from taskbook.training.learners.distilled import Distilled
from taskbook.training.learners.distilled.blend import blend
from taskbook.training.learners.distilled.gaussian_process import GaussianProcess
from taskbook.training.learners.distilled.teacher import Task, Teacher
from taskbook.training.learners.distilled.trees import Trees
from taskbook.training.learners.distilled.variances import NEURONS
from taskbook.training.learners.ensemble import Ensemble
from taskbook.training.learners.linear import Linear
from tests.support.models import dataset, number_field, trained

INPUTS = [number_field(key, -9, 9) for key in ("bent", "twin", "copy")]
SIZE, HIGH = number_field("size", -99, 99), {"key": "high", "type": "boolean"}
SPEC = Spec(parameters=INPUTS, targets=[SIZE, HIGH])


def rows(count, seed):
    """The size is 3·bent² + 2·twin. `copy` all but repeats `twin`."""
    random = np.random.default_rng(seed)
    made = []
    for bent, twin, blur, noise in random.uniform(-2, 2, (count, 4)).tolist():
        case = {"bent": bent, "twin": twin, "copy": twin + blur / 20}
        made.append((case, {"size": 3 * bent**2 + 2 * twin + noise / 4, "high": bent > 1}))
    return made


@cache
def result():
    return trained(dataset(rows(1000, seed=0), SPEC))


def ask(cases):
    return [given.targets for given in answer(1, result().bundle, cases, explain=False)]


def test_a_value_and_a_chance_average_over_what_is_unknown():
    [given] = ask([{"twin": 0, "copy": 0}])

    # The middle value of `bent` would give 0 for both.
    assert given["size"].value == pytest.approx(4, abs=0.8)
    assert given["high"].probabilities["true"] == pytest.approx(0.25, abs=0.08)


def test_a_number_learnt_on_its_root_is_still_right_on_average_with_a_value_unknown():
    twins = np.linspace(-1.8, 1.8, 25).tolist()

    answers = ask([{"twin": twin, "copy": twin} for twin in twins])

    assert result().bundle.model.warps["size"].kind == "root"
    # The square of the mean root would be about 3.5.
    assert np.mean([given["size"].value for given in answers]) == pytest.approx(4, abs=0.35)


def test_an_unknown_value_is_inferred_from_one_that_goes_with_it():
    without_twin, without_both = ask([{"bent": 0, "copy": 1.5}, {"bent": 0}])

    assert without_twin["size"].value == pytest.approx(3, abs=0.5)
    widths = [given["size"].high - given["size"].low for given in (without_twin, without_both)]
    assert widths[0] < widths[1] / 2


@pytest.mark.parametrize("unknown", [{"bent"}, {"twin"}, {"twin", "copy"}, {"bent", "copy"}])
def test_an_interval_holds_about_nine_in_ten_whatever_is_unknown(unknown):
    cases, verdicts = zip(*rows(2000, seed=1), strict=True)

    answers = ask([{key: case[key] for key in case.keys() - unknown} for case in cases])

    pairs = zip(answers, verdicts, strict=True)
    held = [given["size"].low <= truth["size"] <= given["size"].high for given, truth in pairs]
    assert 0.84 < np.mean(held) < 0.98


def test_an_unknown_value_is_no_reason_and_the_typical_case_lacks_it_too():
    stored = Bundle.from_bytes(result().bundle.to_bytes())
    cases = [{"twin": 1.5, "copy": 1.5}, {"bent": 2, "twin": 1.5, "copy": 1.5}]

    lacking, whole = (given.targets["size"] for given in answer(1, stored, cases, explain=True))

    assert lacking.contributions["bent"] == 0
    assert lacking.typical == pytest.approx(4, abs=1)
    assert whole.typical == pytest.approx(0, abs=1)


def test_one_small_network_serves_and_is_the_same_after_storage():
    model = result().bundle.model
    stored = result().bundle.to_bytes()
    x = dataset(rows(50, seed=2), SPEC).x

    assert [len(layer.weight) for layer in model.network.all_layers] == [1, 1, 1, 1]
    assert len(stored) < 150_000
    assert np.array_equal(Bundle.from_bytes(stored).model.predict(x), model.predict(x))


def test_the_curve_ends_at_the_students_error_on_the_real_records():
    data = dataset(rows(80, seed=0), Spec(parameters=INPUTS, targets=[SIZE]))

    fit = Distilled().fit(data)

    error = np.sqrt(np.mean((fit.model.predict(data.x) - data.y) ** 2)) / data.y.std()
    assert fit.points[-1].training == pytest.approx(error, rel=0.02)
    assert fit.points[0].training > 0.9
    assert fit.points[-1].validation > error


def test_the_short_ways_to_a_prediction_agree_with_the_plain_one():
    model = result().bundle.model
    data = dataset(rows(50, seed=2), SPEC)
    x = np.column_stack([np.linspace(-9, 9, 50), np.full(50, np.nan), data.x[:, 2]])

    plain = model.read(model.network.outputs(model.encoder.apply(x)))
    varied, variances = HeldOut.by(model, data).varied(x)

    assert model.predict(x) == pytest.approx(plain, abs=1e-3)
    assert varied == pytest.approx(plain, abs=1e-3)
    assert variances == pytest.approx(model.variances(x), rel=1e-3)


@pytest.mark.parametrize("count", [0, 1, ROWS_ENCODED_AT_ONCE + ROWS_AT_ONCE + 1])
def test_any_number_of_rows_get_the_plain_answers_in_their_order(count):
    model = result().bundle.model
    x = np.random.default_rng(0).uniform(-3, 3, (count, 3))
    x[::2, 1] = np.nan

    outputs = model.network.outputs(model.encoder.apply(x))

    assert np.allclose(model.predict(x), model.read(outputs), rtol=0, atol=1e-3)
    assert np.allclose(model.variances(x)[::2], model.read_variances(outputs)[::2], rtol=1e-3)


def test_a_prediction_is_spared_the_neurons_that_only_give_variances():
    model = result().bundle.model

    cut = model.network.cut_to(model.output_count)

    assert cut.layers[1].input_count <= model.network.layers[1].input_count - NEURONS


def test_gaps_that_tell_something_or_are_usual_are_left_to_the_records():
    data = dataset(rows(400, seed=0), SPEC)
    x = data.x.copy()
    x[:20, 0] = np.nan
    x[np.argsort(data.y[:, 0])[:20], 1] = np.nan
    x[:100, 2] = np.nan

    assert gaps.may_blank(replace(data, x=x)).tolist() == [True, False, False]


def task_of(x, y, folds):
    y = np.asarray(y, np.float32)[:, None]
    return Task(SPEC.columns, x, x, y, np.ones(len(y), np.float32), folds)


@pytest.mark.parametrize("teacher", [Trees(), GaussianProcess()])
def test_a_teacher_cannot_tell_a_left_out_row_by_its_copies(teacher):
    random = np.random.default_rng(0)
    subjects = np.arange(200) // 4
    x, y = random.normal(size=(50, 3))[subjects], random.normal(size=50)[subjects]

    fitted = teacher.fit(task_of(x, y, subjects % 10), lambda: None)

    assert np.mean((fitted.out_of_fold[:, 0] - y) ** 2) > 0.8 * y.var()


def test_a_blend_follows_the_teacher_that_is_right():
    random = np.random.default_rng(0)
    task = task_of(random.normal(size=(300, 3)), random.normal(size=300), np.arange(300) % 10)
    right = Teacher(task.wanted + random.normal(0, 0.1, (300, 1)), lambda: np.ones(1))
    wrong = Teacher(random.normal(size=(300, 1)), lambda: np.zeros(1))

    assert blend([wrong, right], task).answer() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("learner", [Distilled(), Linear()])
def test_a_choice_of_many_levels_is_learnt_with_few_features(learner):
    random = np.random.default_rng(0)
    levels = [f"farm {code}" for code in range(150)]
    effects = random.normal(size=len(levels))
    keys = ("farm", "noise")
    spec = Spec(
        parameters=[{"key": key, "type": "choice", "levels": levels} for key in keys],
        targets=[SIZE],
    )
    data = Dataset.of(
        spec,
        (
            Example({"farm": levels[farm], "noise": levels[noise]}, {"size": effects[farm]})
            for farm, noise in random.integers(len(levels), size=(900, 2))
        ),
    )
    train, test = data[np.arange(600)], data[np.arange(600, 900)]

    model = learner.fit(train).model

    assert np.std(model.predict(test.x) - test.y) < 0.5 * test.y.std()
    assert model.encoder.feature_count < len(levels) + 20


def test_a_rare_targets_few_verdicts_do_not_stop_the_others_being_learnt():
    few = [
        (case, verdicts if at < 3 else {"size": verdicts["size"]})
        for at, (case, verdicts) in enumerate(rows(80, seed=0))
    ]
    data = dataset(few, SPEC)

    predicted = Distilled().fit(data).model.predict(data.x)

    assert np.isfinite(predicted).all()
    assert np.std(predicted[:, 0] - data.y[:, 0]) < 0.3 * data.y[:, 0].std()


def test_past_the_last_day_the_student_answers_as_the_ensemble_does():
    random = np.random.default_rng(0)
    days = np.arange(1200) // 12
    # Positives come in spells of a few days, and the records end in one.
    chances = np.where(days % 20 >= 17, 0.3, 0.02)
    made = [
        ({"day": float(day)}, {"high": bool(random.random() < chance)})
        for day, chance in zip(days, chances, strict=True)
    ]
    spec = Spec(parameters=[number_field("day", 0, 200)], targets=[HIGH])
    data = dataset(made, spec)
    later, positive = np.array([[110.0], [130.0]]), list(spec.targets[0].options).index(True)

    taught = Distilled().fit(data).model.predict(later)[:, positive]

    assert taught == pytest.approx(Ensemble().fit(data).model.predict(later)[:, positive], abs=0.05)
