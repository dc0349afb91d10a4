"""The baseline of a table: one fixed answer for every case."""

from taskbook.methods.arrays import Floats
from taskbook.model.dataset import Dataset
from taskbook.model.encoding import Encoder
from taskbook.model.report import LearnerName
from taskbook.training.encoded_targets import EncodedTargets
from taskbook.training.held_out import HeldOut
from taskbook.training.learners.linear import Linear


class Constant(Linear):
    """A linear model of no features: the mean, or each level's share."""

    name = LearnerName.BASELINE

    def encode(self, data: Dataset, targets: EncodedTargets) -> tuple[Encoder, Floats]:
        encoder = Encoder(parts=[])
        return encoder, encoder.apply(data.x)

    def beats(self, held: HeldOut, best: HeldOut, standing: float) -> bool:
        """Return False: it is only a yardstick. A model that is no better serves with a warning."""
        return False
