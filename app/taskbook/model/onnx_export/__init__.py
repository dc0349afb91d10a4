"""A bundle as an ONNX graph that answers as the server does. Needs the `onnx` extra.

`cases.py` declares the inputs, and `answers.py` the outputs. Each function is the twin of one in
the `model` package, and `tests/model/test_onnx.py` holds them equal.
"""

import json
from collections.abc import Mapping

from taskbook.model.bundle import Bundle
from taskbook.model.decisions import Costs
from taskbook.model.onnx_export import answers, cases, network
from taskbook.model.onnx_export.graph import Graph


def export(bundle: Bundle, costs: Mapping[str, Costs] | None = None) -> bytes:
    """Return an ONNX file of the bundle, which decides by these `costs`, by target."""
    bundle.model.check_photo_encoder()
    spec = bundle.spec
    graph = Graph(reserved=[field.key for field in (*spec.parameters, *spec.targets)])
    coded = cases.read(graph, spec)
    features = network.encode(graph, bundle.model.encoder, coded)
    has_unlike_photo = cases.has_unlike_photo(graph, bundle, coded)
    outputs = network.forward(graph, bundle.model.network, features)
    for head, calibration in bundle.answered:
        target = answers.TargetOutputs(graph, head, bundle.model, coded, has_unlike_photo)
        target.declare(calibration, outputs, (costs or {}).get(head.target.key, {}))
    return graph.to_bytes(spec=spec.model_dump_json(), inputs=json.dumps(cases.needs(spec)))
