"""Torch's AdamW, called as a function. Its class would load a compiler, two seconds a run."""

import torch
from torch import Tensor
from torch.optim.adamw import adamw


class AdamW:
    def __init__(self, weights: list[Tensor], rate: float, decay: float) -> None:
        self.weights, self.rate, self.decay = weights, rate, decay
        self.means = [torch.zeros_like(weight) for weight in weights]
        self.squares = [torch.zeros_like(weight) for weight in weights]
        self.steps = [torch.zeros(()) for _ in weights]

    @torch.no_grad()
    def step(self, share_of_rate: float) -> None:
        """Use up the weights' gradients."""
        gradients = [weight.grad for weight in self.weights if weight.grad is not None]
        adamw(
            self.weights,
            gradients,
            self.means,
            self.squares,
            [],
            self.steps,
            lr=self.rate * share_of_rate,
            weight_decay=self.decay,
            beta1=0.9,
            beta2=0.95,
            eps=1e-8,
            fused=True,
            amsgrad=False,
            maximize=False,
        )
        for weight in self.weights:
            weight.grad = None
