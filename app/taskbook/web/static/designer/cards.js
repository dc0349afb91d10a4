// The cards of the form and the targets. A card is one line until it is opened, and only then is its body built.

import { h } from "../dom.js";
import { arrows } from "./boxes.js";
import { ROLES } from "./draft.js";
import { editor } from "./editor.js";
import { isGroup, kindOf } from "./kinds.js";
import { childrenOf, descendants } from "./tree.js";

// In a longer form, a group shows its questions only while it is open.
const MOST_IN_SIGHT = 80;

/** Return the cards of the form and of the targets. With text `sought`, the form has only those that match. */
export function cards(page, sought) {
  const { draft } = page;
  const items = descendants(draft.form);
  const names = new Map(ROLES.flatMap((role) => draft.inRole(role).map((field, at) => [field, `${role} ${at + 1}`])));
  const card = (item, showsInner) => {
    const inner = childrenOf(item);
    const { open } = item.editing;
    const element = h(
      "fieldset",
      { className: `declared ${open ? "open" : ""}`, ariaLabel: names.get(item) ?? (item.title || "New") },
      line(item, page, { canMove: showsInner }),
      open && editor(item, page),
    );
    element.edits = item;
    const isUnfolded = showsInner && inner.length > 0 && (open || items.length <= MOST_IN_SIGHT);
    return [element, isUnfolded && h("div", { className: "inner" }, inner.map((child) => card(child, true)))];
  };
  const inside = (root) => childrenOf(root).map((item) => card(item, true));
  const matches = (item) => [item.title, item.key, item.prompt].some((text) => text?.toLowerCase().includes(sought));
  return {
    form: sought ? items.filter((item) => item.editing.isFound ||= matches(item)).map((item) => card(item, false)) : inside(draft.form),
    targets: inside(draft.targets),
  };
}

function line(item, page, { canMove }) {
  const { editing } = item;
  const onclick = () => {
    editing.open = !editing.open;
    page.redraw();
  };
  const title = h("b");
  title.refresh = () => (title.textContent = item.title || "New");
  title.refresh();
  const toggle = h(
    "button",
    { type: "button", className: "toggle", ariaExpanded: String(Boolean(editing.open)), onclick },
    title,
    editing.role === "parameters" && h("span", { className: "badge good" }, "Parameter"),
    h("span", { className: "muted" }, summary(item)),
  );
  const siblings = childrenOf(editing.parent);
  const noun = isGroup(item) ? "group" : "field";
  return h("div", { className: "line" }, toggle, canMove && arrows(noun, siblings, siblings.indexOf(item), page, mayPass));
}

/** Return a few words on an item's kind and logic. */
function summary(item) {
  const kind = kindOf(item);
  const questions = descendants(item).filter((inner) => !isGroup(inner)).length;
  const parts = [
    kind.name,
    questions && `questions: ${questions}`,
    item.calculation && "calculated",
    (item.relevant || item.shown_if) && "not always asked",
    item.constraint && "checked",
    item.fact_for && "gives a target",
  ];
  return parts.filter(Boolean).join(" · ");
}

/** Return false if the lower item is shown only on a level of the upper. */
function mayPass(upper, lower) {
  const keys = new Set([upper, ...descendants(upper)].map(({ key }) => key));
  return ![lower, ...descendants(lower)].some(({ shown_if }) => shown_if && keys.has(shown_if.key));
}
