import numpy as np
import pytest
import torch

from taskbook.model.answer import answer
from taskbook.model.bundle import Bundle
from taskbook.model.dataset import Dataset, Example
from taskbook.model.network import Layer
from taskbook.spec import Spec
from taskbook.training import ensemble, held_out
from taskbook.training.pipeline import Brief, train
from tests.support.samples import demo_table, soil_rows
from tests.support.site import GRADE, SOIL

PH, KIND = SOIL["parameters"]
SPEC = Spec(parameters=SOIL["parameters"], targets=SOIL["targets"])


def dataset(rows, spec=SPEC):
    return Dataset.of(spec, (Example(*row) for row in rows))


def wavy_rows(count):
    rows = soil_rows(count)
    return [
        (case, {"yield": 50 + 20 * np.sin(3 * case["ph"]) + y["yield"] % 2}) for case, y in rows
    ]


def trained(data, **brief):
    return train(data, Brief(**brief), lambda progress: None)


def test_numpy_computes_what_torch_does():
    random = np.random.default_rng(0)
    skip = Layer(random.normal(size=(3, 4, 2)), random.normal(size=(3, 1, 2)))
    shapes = ensemble.Ensemble().first_weights(9, skip, random)
    weights = {
        name: torch.tensor(random.normal(0, 0.3, one.shape), dtype=torch.float32)
        for name, one in shapes.items()
    }
    x = random.normal(size=(20, 9)).astype(np.float32)

    by_torch = ensemble.forward(weights, torch.from_numpy(x).expand(3, -1, -1))

    assert ensemble.export(weights).outputs(x) == pytest.approx(by_torch.numpy(), abs=1e-5)


def test_the_same_dataset_gives_the_same_model_and_it_survives_storage():
    data = dataset(soil_rows(200))

    first, second = trained(data).bundle, trained(Dataset.from_bytes(data.to_bytes())).bundle

    assert first.to_bytes() == second.to_bytes()
    stored = Bundle.from_bytes(first.to_bytes())
    assert np.array_equal(stored.model.predict(data.x), first.model.predict(data.x))


def test_more_levels_are_plausible_when_the_deciding_value_is_unknown():
    spec = Spec(parameters=[PH, KIND], targets=[{"key": "acid", "type": "boolean"}])
    rows = [(case, {"acid": case["ph"] < 5.5}) for case, _ in soil_rows(200)]
    cases = [{"ph": 8, "kind": "clay"}, {"ph": 8}, {"kind": "clay"}]

    given = answer(1, trained(dataset(rows, spec)).bundle, cases, explain=False)

    assert [len(one.targets["acid"].plausible) for one in given] == [1, 1, 2]


def test_two_unknowns_that_stand_in_for_each_other_widen_the_answer():
    keys = ("bill_length_mm", "bill_depth_mm", "flipper_length_mm")
    spec = Spec(
        parameters=[{"key": key, "type": "number", "min": 0, "max": 300} for key in keys],
        targets=[{"key": "species", "type": "choice", "levels": ["Adelie", "Chinstrap", "Gentoo"]}],
    )
    rows = [
        ({key: float(row[key]) for key in keys}, {"species": row["species"]})
        for row in demo_table("penguins")
        if row[keys[0]]
    ]

    [given] = answer(1, trained(dataset(rows, spec)).bundle, [{keys[0]: 45}], explain=False)

    assert {"Chinstrap", "Gentoo"} <= set(given.targets["species"].plausible)


def test_the_network_learns_what_the_linear_check_cannot():
    report = trained(dataset(wavy_rows(200))).report

    score = report.scores["yield"]
    assert not report.linear_serves
    assert score.low < score.error < score.high < 0.3 * score.linear
    assert report.points[-1].training < 0.3 * report.points[0].training


def test_noise_scores_as_noise_even_when_every_case_has_copies():
    noise = np.random.default_rng(0).uniform(0, 100, 100)
    rows = [(case, {"yield": y}) for (case, _), y in zip(soil_rows(100), noise, strict=True)]

    outcome = trained(dataset(rows * 4))

    score = outcome.report.scores["yield"]
    assert score.error > 0.95 * score.constant
    assert "weak" in outcome.bundle.notes.warnings[0]


def test_a_subjects_visits_stay_on_one_side_of_every_split():
    data = Dataset.of(
        SPEC, (Example(*row, subject=f"plot {at % 50}") for at, row in enumerate(soil_rows(500)))
    )

    for sides in (data.fifth, data.folds(10), data.folds(held_out.OUTER_FOLDS)):
        assert len(set(sides)) > 1
        assert (sides.reshape(10, 50) == sides[:50]).all()


def test_the_scoring_fifth_never_changes_as_records_come():
    rows = soil_rows(400)

    assert np.array_equal(dataset(rows).fifth[:100], dataset(rows[:100]).fifth)


def test_a_degenerate_table_gives_a_finite_model_that_names_what_it_could_not_learn():
    more = [PH | {"key": key} for key in ("fixed", "empty", "sparse")]
    spec = Spec(
        parameters=[PH, KIND | {"levels": ["clay", "sand", "peat"]}, *more], targets=SOIL["targets"]
    )
    rows = [(case | {"fixed": 1.0}, verdicts) for case, verdicts in soil_rows(40)]
    rows[0][0].update(kind="peat", sparse=3.0)
    data = dataset(rows, spec)

    outcome = trained(data)

    assert np.isfinite(outcome.bundle.model.predict(data.x)).all()
    assert [line.split('"')[1] for line in outcome.report.unlearnt] == [
        "fixed",
        "empty",
        "sparse",
        "kind",
    ]


def test_four_identical_records_give_their_own_verdict():
    data = dataset([({"ph": 7.0}, {"yield": 30.0})] * 4)

    assert trained(data).bundle.model.predict(data.x[:1])[0, 0] == pytest.approx(30)


def test_ordered_levels_and_weights_are_learnt():
    spec = Spec(parameters=SOIL["parameters"], targets=[GRADE | {"ordered": True}])
    cases = [case for case, _ in soil_rows(100)]
    sure = [Example(case, {"grade": "good"}) for case in cases]
    doubtful = [Example(case, {"grade": "poor"}, weights={"grade": 0.25}) for case in cases]
    data = Dataset.of(spec, sure + doubtful)

    predicted = ensemble.Ensemble()(data, lambda point: None).model.predict(data.x)

    assert predicted.mean(axis=0) == pytest.approx([0.2, 0, 0.8], abs=0.04)
