"""AdamW through torch's function. Its class would load torch's compiler, which takes seconds."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adamw import adamw

BETAS = (0.9, 0.95)
EPSILON = 1e-8


class AdamW:
    """Updates tensors that share a rate and a decay."""

    def __init__(self, tensors: Sequence[Tensor], rate: float, decay: float = 0.0) -> None:
        self._tensors = list(tensors)
        self._rate = rate
        self._decay = decay
        self._means = [torch.zeros_like(tensor) for tensor in tensors]
        self._squares = [torch.zeros_like(tensor) for tensor in tensors]
        self._steps = [torch.zeros(()) for _ in tensors]

    @torch.no_grad()
    def step(self, share_of_rate: float = 1.0) -> None:
        """Follow the tensors' gradients, and clear them."""
        adamw(
            self._tensors,
            [tensor.grad for tensor in self._tensors if tensor.grad is not None],
            self._means,
            self._squares,
            [],
            self._steps,
            fused=True,
            amsgrad=False,
            beta1=BETAS[0],
            beta2=BETAS[1],
            lr=share_of_rate * self._rate,
            weight_decay=self._decay,
            eps=EPSILON,
            maximize=False,
        )
        for tensor in self._tensors:
            tensor.grad = None
