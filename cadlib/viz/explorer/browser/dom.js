// Small helpers for building the page. Text always goes in as text, never as HTML.

const SVG = "http://www.w3.org/2000/svg";

/** An element from "tag.class.class", its properties and attributes, and its children. */
export function h(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.map((x) => `cx-${x}`));
  for (const [key, value] of Object.entries(properties)) {
    if (key.includes("-") || key === "style") element.setAttribute(key, value);
    else element[key] = value;
  }
  fill(element, ...children);
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS(SVG, tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  fill(element, ...children);
  return element;
}

/** Replace an element's children. Lists are flattened, and anything false is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

export function button(text, title, onclick, classes = "") {
  return h(`button${classes}`, { type: "button", title, onclick }, text);
}

/** Give a select its [value, label] options, without closing it if they are unchanged. */
export function offer(select, options, chosen) {
  const key = JSON.stringify(options);
  if (select.offered !== key) {
    fill(
      select,
      options.map(([value, label]) => h("option", { value }, label)),
    );
    select.offered = key;
  }
  select.value = chosen;
}

/** Scroll a box, and only that box, until one of its children is in sight. */
export function reveal(box, child) {
  const [outer, inner] = [box.getBoundingClientRect(), child.getBoundingClientRect()];
  const beyond = (before, after) => (before < 0 ? before : Math.max(after, 0));
  box.scrollLeft += beyond(inner.left - outer.left - 40, inner.right - outer.right + 40);
  box.scrollTop += beyond(inner.top - outer.top, inner.bottom - outer.bottom);
}

export function shortNumber(value) {
  if (Number.isInteger(value) || !Number.isFinite(value)) return String(value);
  return Math.abs(value) >= 1000 ? value.toFixed(0) : String(Number(value.toPrecision(3)));
}

export function capitalised(text) {
  return text[0].toUpperCase() + text.slice(1);
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
