import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der

from taskbook.methods import teachers

BOWL = np.array([[10.0, 3, 0], [3, 2, 0.5], [0, 0.5, 1]])
BOTTOM = np.array([1.0, -2, 3])


def bowl(w):
    return float((w - BOTTOM) @ BOWL @ (w - BOTTOM))


def bowl_task(evaluations):
    return teachers.Task(
        bowl, lambda w: (bowl(w), 2 * BOWL @ (w - BOTTOM)), np.zeros(3), evaluations
    )


@pytest.mark.parametrize("teacher", teachers.TEACHERS)
def test_each_teacher_finds_the_bottom_of_a_tilted_bowl(teacher):
    assert teachers.teach(teacher, bowl_task(3000)) == pytest.approx(BOTTOM, abs=1e-4)


@pytest.mark.parametrize("teacher", teachers.TEACHERS)
def test_each_teacher_follows_rosenbrocks_valley(teacher):
    task = teachers.Task(rosen, lambda w: (rosen(w), rosen_der(w)), np.array([-1.2, 1]), 60_000)

    assert teachers.teach(teacher, task) == pytest.approx([1, 1], abs=0.02)


def test_partan_beats_steepest_descent_on_the_same_budget():
    steepest, partan = (
        bowl(teachers.teach(name, bowl_task(90))) for name in ("steepest", "partan")
    )

    assert partan < steepest / 10


def test_scanning_uses_no_gradient_and_keeps_to_its_budget():
    calls = []
    task = teachers.Task(lambda w: calls.append(1) or bowl(w), None, np.zeros(3), 25)

    teachers.teach("scan", task)

    assert len(calls) == 25
