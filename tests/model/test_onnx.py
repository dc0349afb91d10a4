"""An ONNX file answers as the server does."""

from typing import get_args

import numpy as np
import onnx
import pytest

from taskbook.methods.warping import WarpKind
from taskbook.model import onnx_export
from taskbook.model.calibration import TargetCalibration
from taskbook.model.coding import level_name
from taskbook.model.encoder_parts import AnyEncoderPart
from taskbook.model.network import Activation
from taskbook.spec.targets import TARGET_KINDS
from tests.support import generated, value_cases, vectors


def inputs_for(spec, cases):
    """Return cases as the manual says to send them."""
    inputs = {}
    for field in spec.parameters:
        values = [case.get(field.key) for case in cases]
        if field.options:
            inputs[field.key] = np.array(["" if v is None else level_name(v) for v in values])
        elif field.type == "date":
            dates = np.array([value and value[:10] for value in values], "datetime64[D]")
            inputs[field.key] = (dates - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
        elif field.holds_several:
            for column, key in zip(field.columns, field.level_titles, strict=True):
                ticks = ["" if value is None else level_name(key in value) for value in values]
                inputs[column.key] = np.array(ticks)
        elif field.type == "time":
            inputs[field.key] = field.to_columns(values)[:, 0]
        elif field.type in ("note", "photo"):
            inputs[field.key] = field.to_columns(values)
        else:
            inputs[field.key] = np.array(values, dtype=float)
    return inputs


def read_answer(outputs, spec, target, row):
    """Return a row's answer on a target, from the outputs that the manual names."""

    def detail(suffix):
        name = f"{target.key}.{suffix}"
        while any(field.key == name for field in (*spec.parameters, *spec.targets)):
            name += "_"
        return outputs[name].tolist()[row]

    given = {"value": outputs[target.key][row], "too_little_known": detail("too_little_known")}
    if not target.options:
        return given | {"low": detail("low"), "high": detail("high")}
    flags = zip(target.options, detail("plausible"), strict=True)
    return given | {
        "probabilities": detail("probabilities"),
        "plausible": [level_name(level) for level, is_plausible in flags if is_plausible],
        "decision": detail("decision") or None,
    }


def assert_onnx_agrees(trial):
    spec = trial.bundle.spec
    exported = onnx_export.export(trial.bundle, trial.costs)
    onnx.checker.check_model(exported, full_check=True)
    outputs = vectors.run_onnx(exported, inputs_for(spec, trial.cases))
    answered = [target for target in spec.targets if target.key in outputs]
    trial.assert_matched_by(
        {target.key: read_answer(outputs, spec, target, row) for target in answered}
        for row in range(len(trial.cases))
    )


@pytest.mark.parametrize("learner", vectors.LEARNERS)
def test_onnx_answers_as_the_server_does_for_each_learner(learner):
    assert_onnx_agrees(vectors.learnt(learner))


@pytest.mark.parametrize("path", vectors.RELEASED)
def test_onnx_answers_as_the_server_does_for_a_released_bundle(path):
    assert_onnx_agrees(vectors.released(path))


def test_onnx_answers_as_the_server_does_for_generated_books():
    for trial in generated.trials():
        assert_onnx_agrees(trial)


def test_the_generated_books_have_every_kind_of_field():
    """A new kind that a model can read needs a line in `generated.PARAMETER_MAKERS`."""
    specs = [trial.bundle.spec for trial in generated.trials()]

    parameters = {field.type for spec in specs for field in spec.parameters}
    context = {field.type for spec in specs for field in spec.context}

    assert parameters == generated.READ_BY_TERMINALS
    assert parameters | context == set(value_cases.KINDS_BY_TYPE)
    assert {type(target) for spec in specs for target in spec.targets} == set(TARGET_KINDS)


def test_the_generated_bundles_have_every_kind_of_part():
    bundles = [trial.bundle for trial in generated.trials()]
    models = [bundle.model for bundle in bundles]

    parts = {type(part) for model in models for part in model.encoder.parts}
    warps = {scale.warp.kind for model in models for scale in model.scales}
    activations = {model.network.activation for model in models if model.network.layers}
    calibrations = {type(calibration) for bundle in bundles for _, calibration in bundle.answered}

    assert parts == set(get_args(AnyEncoderPart))
    assert warps == set(get_args(WarpKind))
    assert activations == set(get_args(Activation))
    assert calibrations == set(TargetCalibration.__subclasses__())


def test_the_generated_cases_come_to_every_kind_of_decision():
    outcomes = {
        (given.too_little_known, given.decision is None, given.decision == given.value)
        for trial in generated.trials()
        for answer in trial.answers
        for given in answer.targets.values()
        if given.widget == "chances"
    }

    likeliest, by_cost = (False, False, True), (False, False, False)
    torn, too_little_known = (False, True, False), (True, True, False)
    assert outcomes == {likeliest, by_cost, torn, too_little_known}
