"""XLSForm's expression language, with the meaning that JavaRosa gives it.

`syntax` parses text into a JSON tree, and `reading` says what a tree names. `evaluator` works one
out, with `functions`. All but the first two have twins in `web/static/logic/`.
"""

from taskbook.spec.expressions.reading import references, renamed
from taskbook.spec.expressions.syntax import BadExpression, Tree, parse, unparse

__all__ = ["BadExpression", "Tree", "parse", "references", "renamed", "unparse"]
