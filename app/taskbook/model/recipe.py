"""A recipe: which network a run trains, and how. Only the default is ever used automatically."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from taskbook.errors import Invalid, TooLarge
from taskbook.model import coding
from taskbook.model.encoding import Encoder
from taskbook.spec import Spec

RecipeName = Literal["default", "thorough", "kolmogorov", "dense"]
# A key of `methods.optimisers.OPTIMISERS`. Users know it as the teacher.
OptimiserName = Literal["quasi-newton", "partan", "steepest", "scan"]

RECIPE_TITLES: dict[RecipeName, str] = {
    "default": "Default network",
    "thorough": "Thorough search",
    "kolmogorov": "Sparse Kolmogorov network",
    "dense": "Dense sigmoid network",
}
OPTIMISER_TITLES: dict[OptimiserName, str] = {
    "quasi-newton": "quasi-Newton",
    "partan": "modified ParTan",
    "steepest": "steepest descent",
    "scan": "scanning",
}
CLASSIC_RECIPES: tuple[RecipeName, ...] = ("kolmogorov", "dense")
DEFAULT_OPTIMISER: OptimiserName = "quasi-newton"

# Limits on the classic networks, which are trained on all the records at once.
MOST_CONNECTIONS = 1_000_000
MOST_SIGNALS = 30_000_000
MOST_SCANNED = 2_000


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    recipe: RecipeName = "default"
    teacher: OptimiserName = DEFAULT_OPTIMISER
    tolerance: bool = True  # Whether to apply the book's tolerances.
    resume: bool = False  # Start from the weights of the last run of the same network.
    fuzzy_start: bool = False  # Start as the fuzzy regression's likely values.
    budget: Annotated[float, Field(ge=5, le=3600)] = 60  # Seconds, for the thorough search.

    @model_validator(mode="after")
    def _options_apply(self) -> Self:
        has_classic_options = self.resume or self.fuzzy_start or self.teacher != DEFAULT_OPTIMISER
        if has_classic_options and not self.is_classic:
            raise ValueError("A teacher and a start are for the kolmogorov and dense recipes")
        if self.resume and self.fuzzy_start:
            raise ValueError("A run can resume or start from the fuzzy regression, not both")
        return self

    @property
    def is_classic(self) -> bool:
        """Whether it trains one of the two networks that K is counted from."""
        return self.recipe in CLASSIC_RECIPES

    @property
    def title(self) -> str:
        parts = [RECIPE_TITLES[self.recipe]]
        if self.is_classic:
            parts.append(OPTIMISER_TITLES[self.teacher])
        if self.resume:
            parts.append("resumed")
        if self.fuzzy_start:
            parts.append("fuzzy start")
        return ", ".join(parts)

    def check_suits(self, spec: Spec, records: int) -> None:
        """Raise a refusal if this recipe cannot train such a book."""
        if self.fuzzy_start and not spec.targets[0].takes_a_range:
            raise Invalid("A fuzzy start needs a first target that is a number.")
        if self.is_classic and (notes := coding.note_columns(spec)):
            raise Invalid(
                f'This network cannot read the words of "{spec.columns[notes[0].start].name}". '
                "Use the default recipe, or move that field to the context."
            )
        if self.is_classic and spec.photo_parameters:
            raise Invalid(
                f'This network cannot read the photos of "{spec.photo_parameters[0].name}". '
                "Use the default recipe, or move that field to the context."
            )
        if self.is_classic and (why := self._why_too_large(spec, records)):
            raise TooLarge(
                f"This network cannot be trained on this book: {why}. Use the default recipe."
            )

    def _why_too_large(self, spec: Spec, records: int) -> str | None:
        second_layer = 2 * spec.n + 1
        first_layer = spec.n * second_layer
        inputs = Encoder.declared(spec.columns).feature_count
        connections = first_layer * (inputs + second_layer)
        weights = connections if self.recipe == "dense" else second_layer * (inputs + spec.n)
        if connections > MOST_CONNECTIONS:
            return f"its first two layers have {connections:,} places, over {MOST_CONNECTIONS:,}"
        if first_layer * records > MOST_SIGNALS:
            return f"{first_layer:,} neurons on {records:,} records at once would not fit in memory"
        if self.teacher == "scan" and weights > MOST_SCANNED:
            return f"scanning tries each weight in turn, and it has over {MOST_SCANNED:,}"
        return None


# Those whose time is estimated for the admin to compare.
TIMED_RECIPES = [
    Recipe(),
    *(
        Recipe(recipe=name, teacher=optimiser)
        for name in CLASSIC_RECIPES
        for optimiser in OPTIMISER_TITLES
    ),
]
