"""What a book declares, and the one check that every value passes.

The kinds of field are left out of this list on purpose: other code asks a field to do things.
"""

from taskbook.spec.book import FieldRole, Spec
from taskbook.spec.fields.base import BadValue, EncodableField, Field
from taskbook.spec.targets import Target
from taskbook.spec.values import Values

__all__ = ["BadValue", "EncodableField", "Field", "FieldRole", "Spec", "Target", "Values"]
