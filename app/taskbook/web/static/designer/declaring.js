// How a draft becomes the JSON that the server takes. Whatever was not edited goes back as it came.

import { ROLES } from "./draft.js";
import { declareTitle } from "./keys.js";
import { isGroup, kindOf } from "./kinds.js";
import * as kit from "./kit.js";
import { isList, stemOf } from "./list-files.js";
import { mentions } from "./references.js";
import { fieldsOf } from "./tree.js";

// What an item keeps when its kind changes.
const COMMON = `key type titles prompt prompts node relevant help helps required section sections carry_over
  constraint constraint_message constraint_messages required_if required_message required_messages calculation
  default triggers automatic read_only hidden appearance picture fact_for`.split(/\s+/);

const areSame = (first, second) => first.length === second.length && first.every((item, at) => item === second[at]);

/** Return a function that gives the draft as JSON text. Call this before the draft is changed. */
export function declarer(draft) {
  const loaded = listsOf(draft);
  const namedAtFirst = mentions(draft.items);
  const savedNames = new Set([...draft.lists.keys(), ...[...draft.attachments.keys()].map(stemOf)]);
  return () => {
    draft.settleKeys();
    const lists = listsOf(draft);
    const byKey = new Map(draft.items.map((item) => [item.key, item]));
    // A saved list need not be in the order of the form, and a model depends on that of its parameters.
    const arranged = (name) => (areSame(lists[name], loaded[name]) ? draft.saved[name] : lists[name]);
    const spec = { ...draft.saved };
    for (const name of [...ROLES, "groups"]) spec[name] = arranged(name).map((item) => declare(item, byKey));
    const isAsLoaded = ["form", "parameters"].every((name) => areSame(lists[name], loaded[name]));
    const isUsual = areSame(lists.form, [...arranged("parameters"), ...arranged("context")]);
    spec.order = (isAsLoaded ? draft.savedOrder : isUsual ? [] : lists.form).map(({ key }) => key);

    // A list goes with the last question that read it.
    const named = mentions([...ROLES, "groups"].flatMap((name) => spec[name]).flatMap(withInnerFields));
    const isKept = (name) => named.has(name) || (savedNames.has(name) && !namedAtFirst.has(name));
    spec.lists = Object.fromEntries([...draft.lists].filter(([name]) => isKept(name)));
    spec.attachments = Object.fromEntries([...draft.attachments].filter(([name]) => !isList(name) || isKept(stemOf(name))));
    return JSON.stringify(spec);
  };
}

const withInnerFields = (declared) => [declared, ...(declared.fields ?? []).flatMap(withInnerFields)];

function listsOf(draft) {
  const ofRoles = Object.fromEntries(ROLES.map((role) => [role, draft.inRole(role)]));
  return { ...ofRoles, form: fieldsOf(draft.form), groups: draft.items.filter(isGroup) };
}

function declare(item, byKey) {
  const { saved, parent } = item.editing;
  const kind = kindOf(item);
  const attributes = [...COMMON, ...(item.type === saved.type ? Object.keys(saved) : [])];
  return {
    ...Object.fromEntries(attributes.map((name) => [name, item[name]])),
    ...kind.declare(item, kit),
    ...(kind.holdsFields && { fields: fieldsOf(item).map((field) => declare(field, byKey)) }),
    ...(item.shown_if && { shown_if: declareCondition(item.shown_if, byKey) }),
    title: declareTitle(item),
    group: isGroup(parent) ? (parent.key ?? "") : "",
  };
}

/** Return a condition without the levels that its field has lost. */
function declareCondition({ key, levels }, byKey) {
  const parent = byKey.get(key);
  const options = new Map(parent ? kindOf(parent).options(parent) : []);
  return { key, levels: levels.filter((level) => options.has(level)) };
}
