import json

import numpy as np
import pytest
import torch

from taskbook.methods import accumulation
from taskbook.model.dataset import Dataset, Example
from taskbook.model.encoding import Encoder
from taskbook.model.recipe import TEACHERS, Recipe
from taskbook.spec import Spec
from taskbook.training.classic import Classic, Lesson, Wiring
from tests.support.samples import soil_rows, train_here
from tests.support.site import GRADE, SOIL
from tests.training.test_model import SPEC, dataset, trained, wavy_rows

PH, KIND = SOIL["parameters"]


def numbers(n):
    return [PH | {"key": f"p{at}", "required": False} for at in range(n)]


@pytest.mark.parametrize("n", [2, 4, 8, 13])
def test_the_sources_networks_have_exactly_k_weights(n):
    encoder = Encoder.declared(Spec(parameters=numbers(n), targets=SOIL["targets"]).parameters)
    counts = []
    for sparse in (True, False):
        wiring = Wiring(encoder, n, 1, sparse)
        layers = wiring.layers(torch.from_numpy(wiring.random()))
        counts.append(sum(int(weight.count_nonzero()) for weight, _ in layers))

    assert counts == [accumulation.k_kolmogorov(n), accumulation.k_dense(n)]


def test_they_scale_by_the_declared_range_and_code_levels_as_signs():
    assert Encoder.declared(SPEC.parameters).apply(np.array([[3.5, 1]])).tolist() == [[-0.5, -1, 1]]


@pytest.mark.parametrize("teacher", TEACHERS)
def test_each_teacher_trains_the_sparse_network(teacher):
    data = dataset(soil_rows(100))

    fit = Classic(sparse=True, teacher=teacher)(data, lambda point: None)

    assert fit.points[-1].training < 0.4 < fit.points[0].training
    assert np.std(fit.model.predict(data.x) - data.y) < 0.4 * np.std(data.y)


def test_the_dense_network_answers_a_choice():
    spec = Spec(parameters=SOIL["parameters"], targets=[GRADE])
    data = dataset(
        [
            (case, {"grade": GRADE["levels"][abs(case["ph"] - 6.5) < 1]})
            for case, _ in soil_rows(200)
        ],
        spec,
    )

    report = trained(data, recipe=Recipe(recipe="dense")).report

    assert (report.linear_serves, report.scores["grade"].accuracy > 0.9) == (False, True)


def test_errors_within_the_tolerance_cost_nothing():
    def loss(tolerance):
        data = Dataset.of(
            SPEC, (Example(*row) for row in soil_rows(20)), tolerances={"yield": tolerance}
        )
        _, wiring, features, goals = Classic(True, "scan").prepare(data)
        middle = np.zeros(sum(wiring.sizes))
        own = Lesson(wiring, features, goals, np.ones(20, bool)).loss(middle)
        return own, np.mean(np.maximum(np.abs(data.y - 50) - tolerance, 0) ** 2) / 50**2

    for tolerance in (0, 10, 50):
        own, expected = loss(tolerance)
        assert own == pytest.approx(expected, rel=1e-5)


def test_the_thorough_search_pools_structures_into_one_model():
    outcome = trained(dataset(wavy_rows(200)), recipe=Recipe(recipe="thorough", budget=6))

    assert outcome.report.scores["yield"].error < 0.3 * outcome.report.scores["yield"].linear


@pytest.mark.sqlite_only
def test_a_resumed_run_starts_where_the_last_one_ended(site, book):
    book.fill(soil_rows(200))
    request = {"recipe": "kolmogorov", "teacher": "steepest"}
    assert book.admin.post("/runs", json=request | {"resume": True}).status_code == 409

    first, second = train_here(book, **request), train_here(book, **request, resume=True)

    assert second["curve"]["e0"] < 0.3 * first["curve"]["e0"]
    assert "steepest descent, resumed" in site.visitor("admin").read("/books/soil/training/compare")


@pytest.mark.sqlite_only
def test_a_network_too_large_to_train_is_refused_with_the_reason(site):
    book = site.create_book(parameters=numbers(10))
    book.fill([({"p0": at}, {"yield": at}) for at in range(5)])

    response = book.admin.post("/runs", json={"recipe": "dense", "teacher": "scan"})

    assert (response.status_code, "each weight in turn" in response.text) == (413, True)


@pytest.mark.sqlite_only
def test_the_command_trains_by_a_recipe_and_gives_its_estimate(book, taskbook):
    book.fill(soil_rows(200))

    run = json.loads(
        taskbook("train", "soil", "--recipe", "dense", "--teacher", "partan", "--json").stdout
    )

    assert (run["recipe"]["teacher"], run["status"]) == ("partan", "finished")
    assert min(run["estimated_seconds"], run["seconds"]) > 0
