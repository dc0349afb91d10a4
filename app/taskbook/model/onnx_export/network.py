"""From codes to a network's outputs: the twin of `model/encoder_parts.py` and `model/network.py`.

Features end in one more column, of zeros. It gives the rows their number even if no parameter is
used, and takes a weight of zero.
"""

from typing import Any

import numpy as np
from onnx import TensorProto

from taskbook.model import encoder_parts
from taskbook.model.encoding import Encoder
from taskbook.model.network import Layer, Network
from taskbook.model.onnx_export.cases import CodedCases
from taskbook.model.onnx_export.graph import Graph
from taskbook.model.scores import AnyScores, Projection, Scores


def encode(graph: Graph, encoder: Encoder, cases: CodedCases) -> str:
    """Return the features of the columns' codes, rounded to single precision as the server's."""
    scored = [score for scores in encoder.scores for score in _scores(graph, scores, cases)]
    codes = cases.codes + scored
    parts = [_features(graph, part, codes[part.source]) for part in encoder.parts]
    zeros = graph.add("Mul", graph.as_double(graph.add("IsNaN", codes[0])), 0.0)
    features = graph.add("Concat", *parts, zeros, axis=1)
    return graph.as_double(graph.add("Cast", features, to=TensorProto.FLOAT))


def forward(graph: Graph, network: Network, features: str) -> str:
    """Return the members' outputs (members, rows, outputs)."""

    def apply(layer: Layer, inputs: str, ignored_inputs: int = 0) -> str:
        weight = np.pad(layer.weight, [(0, 0), (0, ignored_inputs), (0, 0)])
        product = graph.add("MatMul", inputs, graph.as_double(weight))
        return graph.add("Add", product, graph.as_double(layer.bias))

    # One more than it reads, so that a model of no features still has a column to multiply.
    skip_features = graph.columns(features, 0, network.skip.input_count + 1)
    outputs = apply(network.skip, skip_features, ignored_inputs=1)
    if not network.layers:
        return outputs
    hidden = apply(network.layers[0], features, ignored_inputs=1)
    for layer in network.layers[1:]:
        hidden = apply(layer, graph.add(network.activation.capitalize(), hidden))
    return graph.add("Add", outputs, hidden)


def _scores(graph: Graph, scores: AnyScores, cases: CodedCases) -> list[str]:
    """Return what the table's `apply` gives, one tensor a score."""
    if isinstance(scores, Projection):
        centred = graph.add("Sub", cases.photos[scores.first], scores.typical.array)
        weighted = graph.add("MatMul", centred, scores.weights.array.T)
        sums = graph.add("Add", weighted, scores.offsets)
        return [graph.columns(sums, place, place + 1) for place in range(scores.count)]
    return _scores_of_codes(graph, scores, cases.codes)


def _scores_of_codes(graph: Graph, scores: Scores, codes: list[str]) -> list[str]:
    held = graph.add("Concat", *(codes[source] for source in scores.sources), axis=1)
    is_gap = graph.add("IsNaN", held)
    places = graph.add(
        "LabelEncoder",
        graph.add(
            "Cast",
            graph.add("Where", is_gap, float(encoder_parts.GAP_CODE), held),
            to=TensorProto.INT64,
        ),
        keys_int64s=scores.codes,
        values_int64s=range(len(scores.codes)),
        default_int64=len(scores.codes),
    )
    # With no code this is 0, and so the scores are NaN.
    root = graph.add("Sqrt", graph.add("ReduceSum", graph.as_double(graph.add("Not", is_gap)), [1]))
    sums = (
        graph.add("ReduceSum", graph.add("Gather", [*weights, 0.0], places), [1])
        for weights in scores.weights
    )
    return [graph.add("Div", total, root) for total in sums]


def _features(graph: Graph, part: encoder_parts.AnyEncoderPart, codes: str) -> str:
    """Return what the part's `apply` gives."""

    def filled(fill: float) -> str:
        return graph.add("Where", graph.add("IsNaN", codes), float(fill), codes)

    def standardised(fill: float, centre: Any, spread: Any) -> str:
        return graph.add("Div", graph.add("Sub", filled(fill), centre), spread)

    match part:
        case encoder_parts.SoftScaled():
            z = standardised(part.centre, part.centre, part.spread)
            z = graph.add("Clip", z, -part.limit, part.limit)
            excess = graph.add("Div", graph.add("Mul", z, z), part.softness**2)
            return graph.add("Div", z, graph.add("Sqrt", graph.add("Add", excess, 1.0)))
        case encoder_parts.GapFlag():
            return graph.as_double(graph.add("IsNaN", codes))
        case encoder_parts.OneHot():
            listed = np.array(part.codes, float)
            return graph.as_double(graph.add("Equal", filled(encoder_parts.GAP_CODE), listed))
        case encoder_parts.Signs():
            is_level = graph.add("Equal", codes, np.arange(float(part.width)))
            return graph.add("Where", is_level, 1.0, -1.0)
        case encoder_parts.RangeScaled():
            middle = (part.low + part.high) / 2
            scaled = standardised(middle, middle, (part.high - part.low) / 2)
            return graph.add("Clip", scaled, -part.limit, part.limit)
        case encoder_parts.Ramps():
            along = standardised(part.centre, part.knots[:-1], np.diff(part.knots))
            ramps = graph.add("Clip", along, 0.0, 1.0)
            rank = graph.add("Add", graph.weighted_sum(ramps, np.diff(part.ranks)), part.ranks[0])
            centred = graph.add("Sub", ramps, part.offsets.astype(float))
            return graph.add("Concat", rank, graph.add("Mul", centred, part.height), axis=1)
