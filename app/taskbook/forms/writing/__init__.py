"""Writes a spec as an XLSForm, and as the XForm that pyxform makes of that.

Each group and field becomes the node at its path in `Spec.branches`. `survey` and `choices` make
the sheets' rows, with the help of `naming` for expressions and `wording` for texts.
"""

from taskbook.forms.writing.documents import Heading, workbook, xform

__all__ = ["Heading", "workbook", "xform"]
