"""The ensemble, the thorough search and the classic networks."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch

from taskbook.methods import accumulation
from taskbook.model.dataset import Dataset, Example
from taskbook.model.encoding import Encoder
from taskbook.model.network import Layer
from taskbook.model.recipe import OPTIMISER_TITLES, Recipe
from taskbook.model.report import LearnerName
from taskbook.spec import Spec
from taskbook.training.held_out import HeldOut
from taskbook.training.learners import thorough
from taskbook.training.learners.classic import Classic
from taskbook.training.learners.classic.wiring import Wiring
from taskbook.training.learners.constant import Constant
from taskbook.training.learners.distilled import Distilled
from taskbook.training.learners.ensemble import Ensemble, mlp
from tests.support.models import SOIL_SPEC, dataset, number_field, trained
from tests.support.samples import soil_rows
from tests.support.site import GRADE, SOIL


def test_numpy_computes_what_torch_does():
    random = np.random.default_rng(0)
    skip = Layer(random.normal(size=(3, 4, 2)), random.normal(size=(3, 1, 2)))
    weights = {
        name: torch.tensor(random.normal(0, 0.3, first.shape), dtype=torch.float32)
        for name, first in Ensemble().first_weights(9, skip, random).items()
    }
    x = random.normal(size=(20, 9)).astype(np.float32)

    by_torch = mlp.forward(weights, torch.from_numpy(x).expand(3, -1, -1))

    assert mlp.export(weights).outputs(x) == pytest.approx(by_torch.numpy(), abs=1e-5)


def test_the_ensemble_learns_ordered_levels_and_weighs_verdicts():
    spec = Spec(parameters=SOIL["parameters"], targets=[GRADE | {"ordered": True}])
    cases = [case for case, _ in soil_rows(100)]
    sure = [Example(case, {"grade": "good"}) for case in cases]
    doubtful = [Example(case, {"grade": "poor"}, weights={"grade": 0.25}) for case in cases]
    data = Dataset.of(spec, sure + doubtful)

    predicted = Ensemble().fit(data).model.predict(data.x)

    assert predicted.mean(axis=0) == pytest.approx([0.2, 0, 0.8], abs=0.04)


def test_more_effort_finds_a_target_that_depends_on_a_sum_of_inputs():
    keys = list("abcde")
    spec = Spec(parameters=list(map(number_field, keys)), targets=[number_field("y", -9, 9)])
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, (1200, len(keys)))
    y = np.sin(x.sum(axis=1) / 4) + random.normal(0, 0.1, len(x))
    data = dataset(
        [
            (dict(zip(keys, row, strict=True)), {"y": value})
            for row, value in zip(x, y, strict=True)
        ],
        spec,
    )
    train, test = data[np.arange(200)], data[np.arange(200, len(x))]

    plain, harder = (
        HeldOut.by(learner.fit(train).model, test).error(data.heads[0])
        for learner in (Distilled(), Distilled().with_effort(2))
    )

    assert harder < 0.8 * plain


@pytest.mark.parametrize(("budget", "efforts"), [(70, [1, 4, 4, 4]), (30, [1, 1, 1])])
def test_the_thorough_recipe_scores_a_model_with_the_effort_that_made_it(
    budget, efforts, monkeypatch
):
    """A plain fit takes 10 seconds on a made-up clock, and the run's fits are 1.5 such."""
    made = []

    @dataclass
    class Counted(Constant):
        effort: float = 1

        def with_effort(self, effort):
            return Counted(effort)

        def fit(self, data, callback):
            made.append(self.effort)
            return super().fit(data)

    monkeypatch.setattr(thorough, "perf_counter", lambda: 10 * sum(made))
    learner = thorough.Thorough(Counted(), budget, fits=1.5)

    for _ in range(3):
        learner.fit(dataset(soil_rows(20)))

    assert made == efforts
    assert learner.lacked_time == (max(efforts) == 1)


@pytest.mark.parametrize("n", [2, 4, 8, 13])
@pytest.mark.parametrize(
    ("sparse", "k"), [(True, accumulation.k_kolmogorov), (False, accumulation.k_dense)]
)
def test_a_classic_network_has_exactly_k_weights(n, sparse, k):
    wiring = Wiring(owners=np.arange(n), n=n, outputs=1, sparse=sparse)

    network = wiring.to_network(wiring.random_start())

    assert sum(np.count_nonzero(layer.weight) for layer in network.layers) == k(n)


def test_a_classic_network_scales_by_the_declared_range_and_codes_levels_as_signs():
    features = Encoder.declared(SOIL_SPEC.columns).apply(np.array([[3.5, 1]]))

    assert features.tolist() == [[-0.5, -1, 1]]


@pytest.mark.parametrize("optimiser", OPTIMISER_TITLES)
def test_each_optimiser_trains_the_sparse_network(optimiser):
    data = dataset(soil_rows(100))

    fit = Classic(sparse=True, optimiser=optimiser).fit(data)

    assert fit.points[-1].training < 0.4 < fit.points[0].training
    assert np.std(fit.model.predict(data.x) - data.y) < 0.4 * np.std(data.y)


def test_the_dense_network_answers_a_choice():
    spec = Spec(parameters=SOIL["parameters"], targets=[GRADE])
    rows = [
        (case, {"grade": "fair" if 5.5 < case["ph"] < 7.5 else "poor"})
        for case, _ in soil_rows(200)
    ]

    report = trained(dataset(rows, spec), recipe=Recipe(recipe="dense")).report

    assert report.winner == LearnerName.NETWORK
    assert report.scores["grade"].accuracy > 0.9


@pytest.mark.parametrize("tolerance", [0, 10, 50])
def test_errors_within_the_tolerance_cost_a_classic_network_nothing(tolerance):
    data = dataset(soil_rows(20), tolerances={"yield": tolerance})
    encoded = Classic(sparse=True, optimiser="scan").encode(data)
    answering_50 = np.zeros(encoded.wiring.size)

    loss = encoded.objective_on(np.ones(20, bool)).loss(answering_50)

    beyond_tolerance = np.maximum(np.abs(data.y - 50) - tolerance, 0)
    assert loss == pytest.approx(np.mean(beyond_tolerance**2) / 50**2, rel=1e-5)
