"""The linear learner: ridge regression for a number, and logistic regression for levels."""

import numpy as np

from taskbook.methods.arrays import Floats, Ints
from taskbook.model.dataset import Dataset
from taskbook.model.encoding import Encoder
from taskbook.model.network import Layer, Model, Network
from taskbook.model.report import LearnerName
from taskbook.training.encoded_targets import EncodedTargets
from taskbook.training.inputs import Inputs
from taskbook.training.learners.base import Callback, FittedModel, Learner, ignore_progress

FOLDS = 10


class Linear(Learner):
    """An ensemble of one linear model a fold, so that every row has an out-of-fold prediction."""

    name = LearnerName.LINEAR

    def encode(self, data: Dataset, targets: EncodedTargets) -> tuple[Encoder, Floats]:
        """Return the model's encoder, and the features to fit it on."""
        inputs = Inputs.of(data, targets)
        encoder = Encoder.fit(inputs.columns, inputs.x)
        return inputs.serving(encoder), encoder.apply(inputs.x)

    def fit(self, data: Dataset, callback: Callback = ignore_progress) -> FittedModel:
        targets = EncodedTargets.standardised(data)
        encoder, features = self.encode(data, targets)
        folds = data.folds(FOLDS)
        network = Network([], fit_members(features, targets, folds))
        model = Model(data.spec, encoder, network, targets.scales)
        out_of_fold_outputs = network.outputs(features)[folds, np.arange(len(data))]
        return FittedModel(model, model.read(out_of_fold_outputs[None]))


def fit_members(features: Floats, targets: EncodedTargets, folds: Ints) -> Layer:
    """Return one linear model for each fold, fitted on the rows outside it."""
    member_count = int(folds.max()) + 1
    shape = (member_count, features.shape[1] + 1, targets.output_count)
    fitted = np.zeros(shape, dtype=np.float32)
    for objective in targets.objectives:
        columns = objective.columns
        weight = targets.weight[:, columns.start]
        subsets = [(folds != member) & (weight > 0) for member in range(member_count)]
        members = [member for member, rows in enumerate(subsets) if rows.any()]
        solutions = objective.fit_linear(
            features, targets.wanted[:, columns], weight, [subsets[member] for member in members]
        )
        for member, solution in zip(members, solutions, strict=True):
            fitted[member, :, columns] = solution
    return Layer(weight=fitted[:, :-1], bias=fitted[:, -1:])
