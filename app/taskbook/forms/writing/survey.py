"""The sheet of questions: a row for each field, and a pair for each group and repeat."""

import re
from collections.abc import Sequence

from taskbook.forms.writing import kinds
from taskbook.forms.writing.choices import Choices
from taskbook.forms.writing.naming import LAST_SAVED, Naming, literal
from taskbook.forms.writing.wording import Row, Wording
from taskbook.spec import Field, Spec
from taskbook.spec.fields.boolean import YesNo
from taskbook.spec.fields.choice import Choice
from taskbook.spec.fields.multi import MultiChoice
from taskbook.spec.fields.number import Number
from taskbook.spec.fields.repeat import Repeat
from taskbook.spec.logic import FormItem
from taskbook.spec.outline import Branch

BARE_REFERENCE = re.compile(r"\$\{[^}]*\}")
CONSTANT = re.compile(r"""(-?[0-9.]+)|'([^']*)'|"([^"]*)\"""")
LIST_READ = re.compile(r"""instance\(\s*['"]([^'"]+)['"]""")


class Survey:
    """A spec's `rows`, the `choices` that they offer, and `notes` on what they cannot say."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self.naming = Naming(spec)
        self._wording = Wording(spec, self.naming)
        self.choices = Choices(spec, self._wording)
        self.notes: list[str] = []
        self._section = ""
        self._sections = 0
        recorded = {field.automatic for field in spec.entered.values()}
        self.rows: list[Row] = [
            {"type": moment, "name": self.naming.fresh(moment)}
            for moment in ("start", "end")
            if moment not in recorded
        ]
        self._add_all(spec.outline)
        self._declare_files()

    def _add_all(self, branches: Sequence[Branch]) -> None:
        for branch in branches:
            item = branch.item
            if isinstance(item, Field):
                self._head_section(item)
            cells = {"name": branch.path[-1], "relevant": self._relevance(branch)}
            if isinstance(item, Field) and not item.inner_fields:
                self.rows.append({"type": ""} | cells | self._question(item, branch))
                continue
            kind = "group"
            if isinstance(item, Repeat):
                kind = "repeat"
                cells["repeat_count"] = self._count(item, branch)
                cells["appearance"] = item.appearance
            has_label = kind == "repeat" or item.title or item.prompt
            label = self._label(item) if has_label else {}
            self.rows.append({"type": f"begin_{kind}"} | cells | label)
            self._add_all(branch.children)
            self.rows.append({"type": f"end_{kind}"})

    def _head_section(self, field: Field) -> None:
        """Start a section with a note. A group would change the paths of its questions."""
        if field.section and field.section != self._section:
            self._sections += 1
            name = self.naming.fresh(f"section_{self._sections}")
            label = self._wording.cells("label", field.section, field.sections)
            self.rows.append({"type": "note", "name": name} | label)
            self._section = field.section

    def _count(self, repeat: Repeat, branch: Branch) -> str:
        """Return a reference to the number of rows, which ODK must find in a node."""
        count = self.naming.expression(repeat.count, branch)
        if not count or BARE_REFERENCE.fullmatch(count):
            return count
        name = self.naming.fresh(f"{branch.path[-1]}_count")
        self.rows.append({"type": "calculate", "name": name, "calculation": count})
        return f"${{{name}}}"

    def _relevance(self, branch: Branch) -> str:
        item = branch.item
        conditions = [self.naming.expression(item.relevant, branch)]
        if isinstance(item, Field) and item.shown_if:
            parent = self._spec.branches[item.shown_if.key].item
            assert isinstance(parent, Field)
            reference = self.naming.reference(parent.key, branch)
            levels = map(parent.to_xml, item.shown_if.levels)
            names = [literal(self.naming.level(parent.key, level)) for level in levels]
            conditions.append(" or ".join(f"{reference} = {name}" for name in names))
        return _all_of(conditions)

    def _label(self, item: FormItem) -> Row:
        unit = f", {item.unit}" if isinstance(item, Number) and item.unit else ""
        titles = {} if item.prompt else {code: text + unit for code, text in item.titles.items()}
        return self._wording.cells("label", item.prompt or item.name + unit, titles | item.prompts)

    def _question(self, field: Field, branch: Branch) -> Row:
        if field.automatic == "place" and field.triggers:
            return {"type": "background-geopoint", "trigger": self._triggers(field, branch)[0]}
        if field.automatic:
            return {"type": kinds.AUTOMATIC[field.automatic]}
        filling = self._filling(field, branch)
        if field.hidden:
            return filling | {
                "type": "calculate" if filling.get("calculation") else "hidden",
                "bind::type": kinds.XML_TYPES.get(kinds.type_of(field), ""),
            }
        return (
            self._label(field)
            | self._wording.cells("hint", field.help, field.helps)
            | self._control(field, branch)
            | self._checks(field, branch)
            | filling
            | self._wording.cells("image", field.picture, {})
        )

    def _control(self, field: Field, branch: Branch) -> Row:
        if isinstance(field, YesNo):
            cells = self.choices.of_yes_no(field)
        elif isinstance(field, Choice | MultiChoice):
            cells = self.choices.of_select(field, branch.path[-1])
            if field.source:
                cells["choice_filter"] = self.naming.expression(field.source.filter, branch)
        else:
            cells = kinds.control_of(field)
        if field.appearance:
            cells["appearance"] = field.appearance
        if field.read_only or (field.calculation and field.holds_a_value):
            cells["read_only"] = "yes"
        return cells

    def _checks(self, field: Field, branch: Branch) -> Row:
        limits, its_range = kinds.limits_of(field)
        constraint = self.naming.expression(field.constraint, branch)
        message = field.constraint_message or ("" if constraint else its_range)
        required = self.naming.expression(field.required_if, branch)
        if isinstance(field, Number) and (field.usual_min, field.usual_max) != (None, None):
            self.notes.append(f'ODK does not ask to confirm an unusual value of "{field.name}".')
        return (
            {"required": required or ("yes" if field.required else "")}
            | self._wording.cells(
                "required_message", field.required_message, field.required_messages
            )
            | {"constraint": _all_of([" and ".join(limits), constraint])}
            | self._wording.cells("constraint_message", message, field.constraint_messages)
        )

    def _filling(self, field: Field, branch: Branch) -> Row:
        """Return the cells by which the form gives a field a value."""
        cells = {"default": _default(self.naming.expression(field.default, branch), field)}
        if field.carry_over and not field.default and not self.naming.is_in_a_repeat(branch.path):
            cells["default"] = self.naming.short(LAST_SAVED + field.key) or ""
        if field.calculation:
            cells["calculation"] = self.naming.expression(field.calculation, branch)
        elif field.triggers:
            cells["trigger"], cells["calculation"] = self._triggers(field, branch)
        return cells

    def _triggers(self, field: Field, branch: Branch) -> tuple[str, str]:
        """Return the fields whose changes set a field, and the one value that they can set."""
        value = field.triggers[0].value
        references = []
        for trigger in field.triggers:
            if trigger.value == value and (reference := self.naming.short(trigger.key)):
                references.append(reference)
            else:
                changed = self._spec.branches[trigger.key].item
                self.notes.append(f'In ODK, a change of "{changed.name}" leaves "{field.name}".')
        return ", ".join(references), self.naming.expression(value, branch) if references else ""

    def _declare_files(self) -> None:
        """Add a row for each attached list that an expression reads, and no question offers."""
        cells = (text for row in self.rows for text in row.values())
        read = {name for text in cells for name in LIST_READ.findall(text)}
        for stem in sorted(read & self.choices.files.keys() - self.choices.files_offered):
            is_csv = self.choices.files[stem].lower().endswith(".csv")
            self.rows.append({"type": "csv-external" if is_csv else "xml-external", "name": stem})


def _all_of(conditions: Sequence[str]) -> str:
    given = list(filter(None, conditions))
    return given[0] if len(given) == 1 else " and ".join(f"({each})" for each in given)


def _default(expression: str, field: Field) -> str:
    """Return the cell for a default. pyxform tells a value from an expression by its looks."""
    from pyxform.utils import default_is_dynamic

    if not expression:
        return ""
    kind = kinds.type_of(field)
    if constant := CONSTANT.fullmatch(expression):
        value = "".join(constant.groups(""))
        if not default_is_dynamic(value, kind):
            return value
    return expression if default_is_dynamic(expression, kind) else f"if(true(), {expression}, '')"
