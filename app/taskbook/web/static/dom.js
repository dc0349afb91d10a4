/** Make an element. Children are added as text or nodes, never as HTML; false and null are left out. */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined || value === null) continue;
    if (name in element && name !== "list") element[name] = value;
    else element.setAttribute(name, value);
  }
  fill(element, ...children);
  if (tag === "select" && "value" in properties) element.value = properties.value;
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
}

export function button(text, onclick, className = "", more = {}) {
  return h("button", { type: "button", onclick, className, ...more }, text);
}

export function option(value, text) {
  return h("option", { value }, text);
}
