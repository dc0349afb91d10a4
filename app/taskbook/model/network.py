"""A trained model's forward pass, in NumPy. A test holds it equal to torch's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self, TypeVar

import numpy as np
from scipy.special import expit

from taskbook.errors import WrongState
from taskbook.methods.arrays import Flags, Floats
from taskbook.methods.warping import Warp
from taskbook.model import coding
from taskbook.model.encoding import Encoder
from taskbook.model.heads import Head, OutputScale, heads_of
from taskbook.model.knot_table import KnotTable
from taskbook.spec import Spec
from taskbook.spec.pictures import ENCODER

Activation = Literal["relu", "sigmoid"]
Rows = TypeVar("Rows", Floats, Flags)

# A slice of this many rows stays in the processor's cache.
ROWS_AT_ONCE = 1024
# Encoding makes many calls for each column, which more rows repay.
ROWS_ENCODED_AT_ONCE = 4 * ROWS_AT_ONCE
# Of a standardised number.
GREATEST_LOG_VARIANCE = 5.0


@dataclass(frozen=True)
class Layer:
    """One affine layer of each member of an ensemble."""

    weight: Floats  # (members, inputs, outputs)
    bias: Floats  # (members, 1, outputs)

    @classmethod
    def zero(cls, outputs: int) -> Self:
        """Return a layer of one member that reads nothing and gives zeros."""
        return cls(np.zeros((1, 0, outputs)), np.zeros((1, 1, outputs)))

    @property
    def input_count(self) -> int:
        return int(self.weight.shape[1])

    @cached_property
    def working_weight(self) -> Floats:
        """The weights to compute with. They may be stored in half precision, which is slow."""
        return self.weight.astype(np.promote_types(self.weight.dtype, np.float32), copy=False)

    def only(self, outputs: Flags) -> Self:
        """Return the layer with only these outputs."""
        return type(self)(self.weight.compress(outputs, 2), self.bias.compress(outputs, 2))

    def apply(self, inputs: Floats) -> Floats:
        outputs = inputs @ self.working_weight
        outputs += self.bias
        return outputs


@dataclass(frozen=True)
class Network:
    """An ensemble of MLPs. `skip` goes straight from the first features to the outputs.

    With no `layers` it is a linear model.
    """

    layers: list[Layer]
    skip: Layer
    activation: Activation = "relu"

    @property
    def all_layers(self) -> list[Layer]:
        return [self.skip, *self.layers]

    @property
    def is_finite(self) -> bool:
        return all(
            np.isfinite(layer.weight).all() and np.isfinite(layer.bias).all()
            for layer in self.all_layers
        )

    def cut_to(self, output_count: int) -> Self:
        """Return the network with only its first outputs, and only the neurons that move them."""
        is_output = np.arange(self.skip.bias.shape[2]) < output_count
        is_kept = is_output
        layers: list[Layer] = []
        for layer in reversed(self.layers):
            cut = layer.only(is_kept)
            if layer is not self.layers[0]:
                is_kept = np.asarray(cut.weight.any(axis=(0, 2)))
                cut = Layer(cut.weight.compress(is_kept, axis=1), cut.bias)
            layers.insert(0, cut)
        return replace(self, layers=layers, skip=self.skip.only(is_output))

    def outputs(self, features: Floats) -> Floats:
        """Return (members, rows, outputs) for (rows, features)."""
        straight = self.skip.apply(features[:, : self.skip.input_count])
        return straight + self.onward(self.layers[0].apply(features)) if self.layers else straight

    def onward(self, hidden: Floats) -> Floats:
        """Return what the later layers make of the first one's sums, which they overwrite."""
        for layer in self.layers[1:]:
            if self.activation == "relu":
                # NumPy compares with a row of zeros twice as fast as with the number 0.
                zeros = np.zeros(layer.input_count, hidden.dtype)
                hidden = layer.apply(np.maximum(hidden, zeros, out=hidden))
            else:
                hidden = layer.apply(expit(hidden, out=hidden))
        return hidden


@dataclass(frozen=True)
class Model:
    """Codes go through the encoder, the network and each target's head, and give a prediction.

    A prediction is (rows, outputs): a number's value, or the probability of each level.
    A network that has learnt to average over unknown values has one more output for each target.
    """

    spec: Spec
    encoder: Encoder
    network: Network
    scales: Sequence[OutputScale]  # By target.
    photo_encoder: str = ENCODER  # What made the features of the photos that it learnt from.

    @cached_property
    def heads(self) -> list[Head]:
        return heads_of(self.spec)

    @property
    def warps(self) -> dict[str, Warp]:
        """The scale on which each target was learnt, by its key."""
        pairs = zip(self.spec.targets, self.scales, strict=True)
        return {target.key: scale.warp for target, scale in pairs}

    def suits(self, spec: Spec) -> bool:
        """Return True if another version of the book codes every value as this model's does."""
        return not self._reads_other_features and coding.layout(self.spec) == coding.layout(spec)

    def check_photo_encoder(self) -> None:
        """Refuse if photos are no longer encoded as those that the model learnt from."""
        if self._reads_other_features:
            raise WrongState(
                "This model learnt from photos as another version of Taskbook read them. "
                "The photos and their labels are safe. Train the book again."
            )

    @property
    def _reads_other_features(self) -> bool:
        return self.photo_encoder != ENCODER and bool(self.spec.photo_parameters)

    def can_resume_on(self, spec: Spec) -> bool:
        """Like `suits`, but the declared ranges, which classic networks scale by, must match."""
        return self.suits(spec) and _declared_scaling(self.spec) == _declared_scaling(spec)

    def predict(self, x: Floats) -> Floats:
        """Return the prediction for coded cases (rows, model columns)."""
        return np.concatenate(list(map(self.read, self._without_variances.outputs(x))))

    @property
    def output_count(self) -> int:
        """How many columns a prediction has."""
        return int(self.heads[-1].columns.stop)

    @property
    def averages_unknowns(self) -> bool:
        return bool(self.network.skip.bias.shape[2] > self.output_count)

    def variances(self, x: Floats) -> Floats:
        """Return (rows, targets): the variance that a case's gaps add to each warped number."""
        variances = np.zeros((len(x), len(self.heads)))
        has_gaps = coding.parameter_gaps(self.spec, x).any(axis=1)
        if self.averages_unknowns and has_gaps.any():
            slices = map(self.read_variances, self.outputs(x[has_gaps]))
            variances[has_gaps] = np.concatenate(list(slices))
        return variances

    def read_variances(self, outputs: Floats) -> Floats:
        """Return `variances` from the network's outputs. It means nothing for a row with no gap."""
        if not self.averages_unknowns:
            return np.zeros((outputs.shape[1], len(self.heads)))
        logarithms = np.minimum(outputs[0, :, self.output_count :], GREATEST_LOG_VARIANCE)
        return np.asarray(np.exp(logarithms) * [scale.spread**2 for scale in self.scales])

    def read(self, outputs: Floats) -> Floats:
        """Return the prediction that the members' outputs (members, rows, outputs) average to."""
        prediction = np.empty((outputs.shape[1], self.output_count))
        for head, scale in zip(self.heads, self.scales, strict=True):
            head_outputs = outputs[..., head.columns].astype(float)
            prediction[:, head.columns] = head.read(head_outputs, scale)
        return prediction

    @property
    def can_doubt(self) -> bool:
        return bool(self.spec.targets[0].options)

    def doubt(self, x: Floats) -> Floats:
        """Return the chance that the likeliest level of the first target is wrong, by case."""
        return np.asarray(1 - self.predict(x)[:, self.heads[0].columns].max(axis=1))

    def outputs(self, x: Floats) -> Iterator[Floats]:
        """Yield the network's outputs for a slice of the rows at a time."""
        self.check_photo_encoder()
        if self._knot_table is None:
            yield from (self.network.outputs(self.encoder.apply(rows)) for rows in in_slices(x))
            return
        skip = self.network.skip
        for rows in in_slices(x, ROWS_ENCODED_AT_ONCE):
            for plain, sums in self._knot_table.apply(self.encoder.with_scores(rows), ROWS_AT_ONCE):
                yield skip.apply(plain[:, : skip.input_count]) + self.network.onward(sums)

    @cached_property
    def _without_variances(self) -> Self:
        return replace(self, network=self.network.cut_to(self.output_count))

    @cached_property
    def _knot_table(self) -> KnotTable | None:
        has_ramps = self.encoder.plain_feature_count < self.encoder.feature_count
        if not (has_ramps and self.network.layers):
            return None
        first = self.network.layers[0]
        return KnotTable(self.encoder, first.working_weight, first.bias)

    @cached_property
    def is_owner(self) -> Flags:
        """(parameters, features): whether the feature stands for the parameter."""
        return np.asarray(self.encoder.owners(self.spec) == np.arange(self.spec.n)[:, None])


def in_slices(x: Rows, size: int = ROWS_AT_ONCE) -> Iterator[Rows]:
    """Yield the rows a few at a time, and at least once."""
    return (x[start : start + size] for start in range(0, max(len(x), 1), size))


def _declared_scaling(spec: Spec) -> Encoder:
    return Encoder.declared([*spec.columns, *(target.column for target in spec.targets)])
