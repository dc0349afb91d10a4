"""The graph's outputs: the twin of `model/heads/`, `model/calibration.py` and `model/decisions.py`.

A target gives `KEY` and `KEY.too_little_known`. A number adds `KEY.low` and `KEY.high`. A choice
adds `KEY.probabilities` and `KEY.plausible`, by level, and `KEY.decision`, which is "" for none.
"""

from dataclasses import dataclass

import numpy as np
from onnx import TensorProto

from taskbook.methods import warping
from taskbook.model import coding, decisions
from taskbook.model.calibration import (
    AnyCalibration,
    Averaged,
    IntervalCalibration,
    LevelsCalibration,
    Reach,
)
from taskbook.model.decisions import Costs
from taskbook.model.heads import Head, OutputScale
from taskbook.model.heads.number import NumberHead
from taskbook.model.network import GREATEST_LOG_VARIANCE, Model
from taskbook.model.onnx_export import network
from taskbook.model.onnx_export.cases import CodedCases
from taskbook.model.onnx_export.graph import Graph

NO_DECISION = -1


@dataclass(frozen=True)
class TargetOutputs:
    """Adds one target's answer to a graph. Tensors are (rows, 1) or (rows, levels)."""

    graph: Graph
    head: Head
    model: Model
    cases: CodedCases
    has_unlike_photo: str | None

    @property
    def scale(self) -> OutputScale:
        return self.model.scales[self.head.position]

    def declare(self, calibration: AnyCalibration, network_outputs: str, costs: Costs) -> None:
        """Declare the target's outputs, from the network's (members, rows, outputs)."""
        graph, unknowns = self.graph, calibration.unknowns
        members = graph.columns(network_outputs, self.head.columns.start, self.head.columns.stop)
        members = graph.add("Mul", members, float(self.scale.spread))
        unknown_cost = graph.weighted_sum(self.cases.unknown, unknowns.costs)
        if unknowns.averaged:
            added = self._averaged_cost(unknowns.averaged, self._variance(network_outputs))
            unknown_cost = graph.add("Add", unknown_cost, added)
        reliance = graph.weighted_sum(self.cases.unknown, unknowns.reliance)
        too_little = graph.add("Greater", reliance, unknowns.most_reliance)
        if self.has_unlike_photo:
            too_little = graph.add("Or", too_little, self.has_unlike_photo)
        match calibration:
            case IntervalCalibration():
                self._interval(calibration, self._value(members), unknown_cost)
            case LevelsCalibration():
                chances = self._chances(members)
                plausible = self._plausible(calibration, chances, unknown_cost, too_little)
                self._decision(chances, plausible, too_little, costs)
        self._detail("too_little_known", too_little, TensorProto.BOOL)

    def _detail(self, name: str, tensor: str, element_type: int, *width: int) -> None:
        full_name = self.graph.free_name(f"{self.head.target.key}.{name}")
        self.graph.output(full_name, tensor, element_type, *width)

    # A number

    def _value(self, members: str) -> str:
        graph, head = self.graph, self.head
        assert isinstance(head, NumberHead)
        mean = graph.add("ReduceMean", members, [0], keepdims=0)
        value = _unwarped(graph, self.scale.warp, graph.add("Add", mean, float(self.scale.centre)))
        value = graph.add("Clip", value, head.low, head.high)
        graph.output(head.target.key, value, TensorProto.DOUBLE)
        return value

    def _variance(self, network_outputs: str) -> str:
        graph, place = self.graph, self.model.output_count + self.head.position
        logarithm = graph.add("Gather", graph.columns(network_outputs, place, place + 1), 0)
        standard = graph.add("Exp", graph.add("Min", logarithm, GREATEST_LOG_VARIANCE))
        return graph.add("Mul", standard, float(self.scale.spread) ** 2)

    def _averaged_cost(self, averaged: Averaged, variance: str) -> str:
        graph, unknown = self.graph, self.cases.unknown
        are_several = graph.add(
            "Greater", graph.weighted_sum(unknown, map(bool, averaged.factors)), 1.0
        )
        own = graph.weighted_sum(unknown, averaged.factors)
        return graph.add(
            "Mul", graph.add("Where", are_several, averaged.joint_factor, own), variance
        )

    def _interval(self, calibration: IntervalCalibration, value: str, unknown_cost: str) -> None:
        graph = self.graph
        with_value = self.cases._replace(codes=[*self.cases.codes, value])
        features = network.encode(graph, calibration.encoder, with_value)
        warped = _warped(graph, calibration.warp, value)

        def end(step: str, reach: Reach) -> str:
            growth = graph.add("Exp", graph.weighted_sum(features, [*reach.weights, 0]))
            known = graph.add("Mul", growth, reach.base)
            square = graph.add("Add", graph.add("Mul", known, known), unknown_cost)
            reached = graph.add(step, warped, graph.add("Sqrt", square))
            return _unwarped(graph, calibration.warp, reached)

        least, greatest = calibration.limits
        low = graph.add("Min", graph.add("Max", end("Sub", calibration.below), least), value)
        high = graph.add("Min", graph.add("Max", end("Add", calibration.above), value), greatest)
        self._detail("low", low, TensorProto.DOUBLE)
        self._detail("high", high, TensorProto.DOUBLE)

    # A choice

    @property
    def _level_names(self) -> list[str]:
        return [coding.level_name(level) for level in self.head.target.options]

    def _named(self, codes: str) -> str:
        names = self._level_names
        return self.graph.add(
            "LabelEncoder",
            codes,
            keys_int64s=range(len(names)),
            values_strings=names,
            default_string="",
        )

    def _chances(self, members: str) -> str:
        graph = self.graph
        chances = graph.add("ReduceMean", graph.add("Softmax", members), [0], keepdims=0)
        likeliest = self._named(graph.add("ArgMax", chances, axis=1))
        graph.output(self.head.target.key, likeliest, TensorProto.STRING)
        self._detail("probabilities", chances, TensorProto.DOUBLE, len(self._level_names))
        return chances

    def _plausible(
        self, calibration: LevelsCalibration, chances: str, unknown_cost: str, too_little: str
    ) -> str:
        graph = self.graph
        if calibration.costs_by_level:
            by_level = graph.add("MatMul", self.cases.unknown, calibration.costs_by_level)
            unknown_cost = graph.add("Add", unknown_cost, by_level)
        factor = graph.add("Exp", graph.add("Neg", unknown_cost))
        lowered = graph.add("Mul", factor, calibration.thresholds)
        highest = graph.add("ReduceMax", chances, [1])
        least = graph.add("Min", lowered, graph.add("Min", highest, calibration.always_plausible))
        may_be_any = graph.add("And", too_little, calibration.is_judged)
        plausible = graph.add("Or", graph.add("GreaterOrEqual", chances, least), may_be_any)
        self._detail("plausible", plausible, TensorProto.BOOL, len(self._level_names))
        return plausible

    def _decision(self, chances: str, plausible: str, too_little: str, costs: Costs) -> None:
        graph, names = self.graph, self._level_names
        if decisions.has_costs(self.head.target, costs):
            by_level = np.array([costs.get(name, decisions.USUAL_COST) for name in names], float)
            decided = graph.add("ArgMax", graph.add("Mul", chances, by_level), axis=1)
        else:
            flags = graph.as_double(plausible)
            is_torn = graph.add("Greater", graph.add("ReduceSum", flags, [1]), 1.0)
            decided = graph.add("Where", is_torn, NO_DECISION, graph.add("ArgMax", flags, axis=1))
        decided = graph.add("Where", too_little, NO_DECISION, decided)
        self._detail("decision", self._named(decided), TensorProto.STRING)


def _warped(graph: Graph, warp: warping.Warp, values: str) -> str:
    if warp.kind == "none":
        return values
    heights = graph.add("Sub", values, float(warp.origin))
    heights = graph.add("Max", heights, warping.LEAST_ABOVE_ORIGIN)
    return graph.add("Sqrt" if warp.kind == "root" else "Log", heights)


def _unwarped(graph: Graph, warp: warping.Warp, warped: str) -> str:
    if warp.kind == "none":
        return warped
    if warp.kind == "root":
        root = graph.add("Max", warped, 0.0)
        heights = graph.add("Mul", root, root)
    else:
        heights = graph.add("Exp", graph.add("Min", warped, warping.GREATEST_EXPONENT))
    return graph.add("Add", heights, float(warp.origin))
