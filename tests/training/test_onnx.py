import numpy as np
import onnx
import onnxruntime
import pytest

from taskbook.model import onnx_export
from taskbook.model.coding import level_name
from tests.support import vectors


@pytest.mark.parametrize("kind", vectors.LEARNERS)
def test_onnxruntime_answers_as_the_server_does(kind):
    bundle, answers = vectors.bundle_and_answers(kind)
    exported = onnx_export.export(bundle)
    onnx.checker.check_model(exported, full_check=True)
    session = onnxruntime.InferenceSession(exported)
    inputs = {
        key: np.array([level_name(case.get(key, "")) for case in vectors.CASES])
        for key in ("kind", "wet")
    }
    inputs["ph"] = np.array([case.get("ph", np.nan) for case in vectors.CASES])

    outputs = dict(
        zip((one.name for one in session.get_outputs()), session.run(None, inputs), strict=True)
    )

    for row, answer in enumerate(answers):
        number, grade, acid = answer.targets.values()
        assert [
            outputs[name][row] for name in ("yield", "yield.low", "yield.high")
        ] == pytest.approx([number.value, number.low, number.high], abs=1e-3)
        assert outputs["grade.probabilities"][row] == pytest.approx(
            list(grade.probabilities.values()), abs=1e-4
        )
        assert (outputs["grade"][row], outputs["acid"][row]) == (
            grade.value,
            level_name(acid.value),
        )
