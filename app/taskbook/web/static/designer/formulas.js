// Boxes for expressions, with menus that write the common ones.

import { button, h, labelled } from "../dom.js";
import { box, byTitle, menu, menuFor, row, showing, typedNumber } from "./boxes.js";
import { kindOf } from "./kinds.js";
import { quoted, reference } from "./references.js";
import { descendants } from "./tree.js";

const SAME_OR_NOT = [["=", "is"], ["!=", "is not"]];
const INCLUDES_OR_NOT = [["=", "includes"], ["!=", "does not include"]];
const MORE_OR_LESS = [["<=", "is at most"], [">=", "is at least"], ["<", "is less than"], [">", "is more than"]];
const IS_ANSWERED = ["answered", "is answered"];
const LITERAL = /^'([^']*)'$|^"([^"]*)"$/;
const LOOKS_LIKE_A_FORMULA = /\$\{|^[a-z][a-z:-]*\(.*\)/s;

/** Return the questions whose answers an expression can use. */
function answerable({ draft }, except) {
  return descendants(draft.form).filter((item) => item !== except && item.title && kindOf(item).holdsAValue);
}

/** Return an option's value as expressions see it. */
const optionText = (value) => (typeof value === "boolean" ? (value ? "yes" : "no") : value);

/** Return typed text as an expression: a number as it is, and anything else in quotes. */
function literal(text) {
  const number = typedNumber(text);
  return typeof number === "number" ? number.toLocaleString("en", { useGrouping: false, maximumFractionDigits: 20 }) : quoted(text.trim());
}

function expressionBox(label, item, attribute, options) {
  return box(label, item, attribute, { long: true, className: "formula", spellcheck: false, ...options });
}

/** Return a box for an expression, and a menu that puts a question's answer in at the cursor. */
export function formulaBox(label, item, attribute, page, options = {}) {
  const field = expressionBox(label, item, attribute, options);
  const control = field.lastChild;
  const insert = (question, select) => {
    if (question) control.setRangeText(reference(question.key), control.selectionStart, control.selectionEnd, "end");
    item[attribute] = control.value;
    select.selectedIndex = 0;
    control.focus();
  };
  return row(field, menu("Put in an answer", [[null, ""], ...byTitle(answerable(page, item))], null, insert));
}

/** Return the box of a field's calculation, and menus for the days between two dates. */
export function calculationBox(field, page) {
  const dates = answerable(page, field).filter((other) => kindOf(other).isADate);
  const span = (field.editing.span ??= {});
  const write = () => {
    const [from, to] = [span.from, span.to].map((date) => (date?.key ? reference(date.key) : date));
    if (from && to) field.calculation = `int(${to} - ${from})`;
  };
  const choices = [[null, ""], ...byTitle(dates), ["today()", "The day of entry"]];
  const options = { placeholder: "100 * ${affected} div ${checked}", required: field.editing.isCalculated };
  return [
    formulaBox("Worked out as", field, "calculation", page, options),
    dates.length > 0 &&
      kindOf(field).canBeSummed &&
      row(menuFor("Or as the days from", span, "from", choices, write), menuFor("Until", span, "to", choices, write)),
  ];
}

/** Return a box for a condition, and menus that add a comparison to it. `isOwn` makes them speak of the item's own answer. */
export function conditionBox(label, item, attribute, page, { isOwn = false, ...options } = {}) {
  const field = expressionBox(label, item, attribute, options);
  const clause = ((item.editing.clauses ??= {})[attribute] ??= {});
  const others = answerable(page, item);
  if (isOwn) clause.subject = item;
  const add = () => {
    const before = (item[attribute] ?? "").trim();
    const kept = /\bor\b/.test(before) ? `(${before})` : before;
    item[attribute] = [kept, written(clause, isOwn)].filter(Boolean).join(" and ");
    delete item.editing.clauses[attribute];
    page.redraw();
  };
  const choose = (subject) => {
    item.editing.clauses[attribute] = { subject };
    page.redraw();
  };
  const menus = row(
    !isOwn && menu("Add a condition on", [[null, ""], ...byTitle(others)], clause.subject, choose),
    clause.subject && [comparisonBoxes(clause, others), button("Add this condition", add, "small")],
  );
  return h("div", { className: "condition", role: "group", ariaLabel: label }, row(field), menus);
}

function comparisonBoxes(clause, others) {
  const kind = kindOf(clause.subject);
  const options = kind.options(clause.subject);
  const signs = kind.holdsSeveral ? INCLUDES_OR_NOT : options.length ? SAME_OR_NOT : [...MORE_OR_LESS, ...SAME_OR_NOT];
  clause.sign ??= signs[0][0];
  clause.option ??= options[0]?.[0];
  return [
    menuFor("Comparison", clause, "sign", [...signs, IS_ANSWERED]),
    options.length
      ? menuFor("Level", clause, "option", options)
      : [box("A value", clause, "text", { size: "slim" }), menuFor("Or the answer to", clause, "other", [[null, ""], ...byTitle(others)])],
  ];
}

/** Return the expression that the menus stand for. */
function written({ subject, sign, option, other, text = "" }, isOwn) {
  const answer = isOwn ? "." : reference(subject.key);
  if (sign === IS_ANSWERED[0]) return `${answer} != ''`;
  if (other) return `${answer} ${sign} ${reference(other.key)}`;
  const value = option === undefined ? literal(text) : quoted(optionText(option));
  if (kindOf(subject).holdsSeveral) return sign === "=" ? `selected(${answer}, ${value})` : `not(selected(${answer}, ${value}))`;
  return `${answer} ${sign} ${kindOf(subject).isADate ? `date(${value})` : value}`;
}

/** Return the control for what a field starts with: a level, or a value as an operator would type it, or an expression. */
export function defaultBox(field) {
  const label = "Starts as";
  const levels = kindOf(field).options(field).map(([value, title]) => [quoted(optionText(value)), title]);
  if (levels.length && (!field.default || levels.some(([expression]) => expression === field.default))) {
    return menuFor(label, field, "default", [["", "Empty"], ...levels]);
  }
  const read = () => (field.default ?? "").replace(LITERAL, "$1$2");
  const oninput = ({ target }) => {
    const text = target.value.trim();
    const plain = kindOf(field).canBeSummed ? literal : quoted;
    field.default = !text || LOOKS_LIKE_A_FORMULA.test(text) ? text : plain(text);
  };
  return labelled(label, showing("input", read, { oninput, placeholder: kindOf(field).isADate ? "today()" : "" }));
}
