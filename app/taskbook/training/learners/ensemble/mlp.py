"""The members' forward pass and losses, in torch. A tensor's first axis is the members."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from taskbook.model.network import Layer, Network
from taskbook.training.encoded_targets import EncodedTargets

LEAST_WEIGHT = 1e-9

# By name. "gain" scales each feature's row of "weight1", so that a feature can fade as a whole.
Weights = dict[str, Tensor]


def forward(weights: Weights, x: Tensor, dropout_masks: Sequence[Tensor] = ()) -> Tensor:
    """Return (members, rows, outputs) for (members, rows, features)."""
    hidden = torch.baddbmm(weights["bias1"], x, weights["gain"] * weights["weight1"]).relu_()
    if dropout_masks:
        hidden = hidden * dropout_masks[0]
    hidden = torch.baddbmm(weights["bias2"], hidden, weights["weight2"]).relu_()
    if dropout_masks:
        hidden = hidden * dropout_masks[1]
    straight = torch.baddbmm(weights["bias3"], x[..., : weights["skip"].shape[1]], weights["skip"])
    return torch.baddbmm(straight, hidden, weights["weight3"])


def export(weights: Weights) -> Network:
    """Return the NumPy network that computes what `forward` does."""
    arrays = {name: tensor.detach().numpy() for name, tensor in weights.items()}
    layers = [
        Layer(arrays["gain"] * arrays["weight1"], arrays["bias1"]),
        Layer(arrays["weight2"], arrays["bias2"]),
        Layer(arrays["weight3"], np.zeros_like(arrays["bias3"])),
    ]
    return Network(layers, Layer(arrays["skip"], arrays["bias3"]))


class MemberLosses:
    """Scores `outputs` (members, rows, outputs) for the dataset's `rows` (members, rows).

    `is_real` is False for rows that are only padding.
    """

    def __init__(self, targets: EncodedTargets) -> None:
        self.by_target = targets.by_target
        self.wanted = torch.from_numpy(targets.wanted)
        self.weight = torch.from_numpy(targets.weight)
        total_weight = np.maximum(targets.weight.sum(axis=0), LEAST_WEIGHT)
        mean_wanted = (targets.wanted * targets.weight).sum(axis=0) / total_weight
        self.constant_answer = torch.from_numpy(mean_wanted)

    def by_member(self, outputs: Tensor, rows: Tensor, is_real: Tensor | None = None) -> Tensor:
        """Return each member's weighted mean loss, over all the targets."""
        wanted, weight = self.wanted[rows], self.weight[rows]
        terms = []
        for objective, scale in self.by_target:
            columns = objective.columns
            terms.append(objective.loss_terms(outputs[..., columns], wanted[..., columns], scale))
        if is_real is not None:
            weight = weight * is_real[..., None]
        return (torch.cat(terms, dim=-1) * weight).sum(dim=(1, 2)) / rows.shape[1]

    def error_on_all(self, outputs: Tensor) -> float:
        """Return E of one member's outputs for all the rows, in order."""
        rows = torch.arange(len(self.wanted))[None]
        return self.relative_error(outputs, rows, torch.ones(rows.shape))

    def relative_error(self, outputs: Tensor, rows: Tensor, is_real: Tensor) -> float:
        """Return E: the root-mean-square error as a share of a constant answer's."""
        answers = [
            objective.as_wanted(outputs[..., objective.columns]) for objective, _ in self.by_target
        ]
        wanted = self.wanted[rows]
        weight = self.weight[rows] * is_real[..., None]
        error = ((torch.cat(answers, dim=-1) - wanted).square() * weight).sum()
        baseline = ((self.constant_answer - wanted).square() * weight).sum()
        return float((error / baseline).sqrt()) if baseline > 0 else 1.0
