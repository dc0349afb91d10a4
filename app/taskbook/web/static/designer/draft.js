// The spec being designed, and how it becomes the JSON that the server takes.

export const GROUPS = ["parameters", "targets", "context"];
export const kKolmogorov = (n) => (2 * n + 1) ** 2;
export const kDense = (n) => (2 * n + 1) * (3 * n * n + n + 1);

export const newLevel = () => ({ title: "", titles: {} });

export function newField(group) {
  const isContext = group === "context";
  return { title: "", titles: {}, type: isContext ? "note" : "number", required: !isContext, levels: [newLevel(), newLevel()] };
}

export function blank(n) {
  return { parameters: Array.from({ length: n }, () => newField("parameters")), targets: [newField("targets")], context: [] };
}

export const isChoice = (field) => field.type === "choice";

/** Each level, or yes and no, as [what a condition refers to, its title]. */
export const optionsOf = (field) =>
  isChoice(field) ? field.levels.map((level) => [level, level.title]) : [[true, "Yes"], [false, "No"]];

/**
 * `published` maps each key that has ever been published to its levels' keys. Those are fixed;
 * other keys follow their titles. While editing, a condition holds the very field and levels.
 */
export function load(spec, published) {
  for (const field of GROUPS.flatMap((group) => spec[group])) {
    field.fixed = published.has(field.key);
    field.title ||= field.key;
    field.levels ??= [newLevel(), newLevel()];
    for (const level of field.levels.filter(({ key }) => key)) {
      level.fixed = published.get(field.key)?.includes(level.key);
      level.title ||= level.key;
    }
    const parent = spec.parameters.find(({ key }) => key === field.shown_if?.key);
    const levels = parent && optionsOf(parent).map(([level]) => level);
    field.condition = parent && { parent, levels: levels.filter((level) => field.shown_if.levels.includes(level.key ?? level)) };
  }
  return spec;
}

export const keyFrom = (title, separator = "_") =>
  (title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(separator).slice(0, 50);

function assignKeys(items, taken, wanted) {
  for (const item of items.filter(({ fixed }) => !fixed)) {
    const base = wanted(item.title.trim()) || "field";
    item.key = base;
    for (let number = 2; taken.has(item.key); number++) item.key = `${base}_${number}`;
    taken.add(item.key);
  }
}

/** What is no number goes as typed, for the server to refuse by name. */
function number(text) {
  const typed = String(text ?? "").trim();
  const value = Number(typed.replace(",", "."));
  return typed === "" ? null : Number.isFinite(value) ? value : typed;
}

function titled({ key, title, titles = {} }) {
  const translated = Object.entries(titles).filter(([, text]) => text);
  return { key, title: title === key ? "" : title, titles: Object.fromEntries(translated) };
}

function declared(field) {
  const { type, help, required, section, carry_over, condition } = field;
  const shown_if = condition && { key: condition.parent.key, levels: condition.levels.map((level) => level.key ?? level) };
  const common = { ...titled(field), type, help, required, section, carry_over, shown_if };
  if (isChoice(field)) return { ...common, ordered: field.ordered, levels: field.levels.filter(({ title }) => title.trim()).map(titled) };
  if (type !== "number") return common;
  const limits = ["min", "max", "usual_min", "usual_max"].map((name) => [name, number(field[name])]);
  return { ...common, unit: field.unit, ...Object.fromEntries(limits) };
}

export function toJson(draft, published) {
  const fields = GROUPS.flatMap((group) => draft[group]);
  assignKeys(fields, new Set(published.keys()), keyFrom);
  for (const { levels } of fields) {
    assignKeys(levels, new Set(levels.filter(({ fixed }) => fixed).map(({ key }) => key)), (title) => title);
  }
  return JSON.stringify(Object.fromEntries(GROUPS.map((group) => [group, draft[group].map(declared)])));
}
