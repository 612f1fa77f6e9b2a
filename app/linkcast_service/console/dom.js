// Making elements. Strings only ever become text nodes, so no id or label can become markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter(present));
  return element;
}

const present = (value) => value !== false && value !== null && value !== undefined;

// `html.p({ class: "note" }, "Text")` or `html.p("Text")`. False and null children and attributes are left out.
const builders = (create) =>
  new Proxy({}, {
    get: (_, tag) => (...parts) => fill(create(tag), parts[0]?.constructor === Object ? parts.shift() : {}, parts),
  });

export const html = builders((tag) => document.createElement(tag));
export const svg = builders((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
