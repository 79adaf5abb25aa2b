// Builds the page. Strings only ever become text nodes, so no key or value can be taken for markup.

/** @typedef {Node | string | number} Content */

/**
 * @param {string} tag
 * @param {Record<string, string | number | boolean | EventListener>} properties
 * @param {...Content} children
 * @returns {HTMLElement}
 */
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @type {(text: string) => HTMLElement} */
export const code = (text) => el("code", {}, text);

/** @type {(text: string) => HTMLElement} */
export const note = (text) => el("p", { className: "muted" }, text);

/** @type {(title: string, ...children: Content[]) => HTMLElement} */
export const card = (title, ...children) => el("section", {}, el("h2", {}, title), ...children);

/** @type {(label: string, onclick: EventListener) => HTMLElement} */
export const link = (label, onclick) => el("button", { type: "button", className: "link", onclick }, label);

/** @type {(label: string, input: HTMLElement, className?: string) => HTMLElement} */
export const field = (label, input, className = "") => el("label", { className }, label, input);

/** @type {(cells: Content[]) => HTMLElement} */
export const row = (cells) => el("tr", {}, ...cells.map((cell) => el("td", {}, cell)));

/**
 * @param {string[]} headings
 * @param {Content[][]} rows
 * @param {string} [ifEmpty] stands in for a table with no rows
 * @returns {HTMLElement}
 */
export function table(headings, rows, ifEmpty) {
  if (rows.length === 0 && ifEmpty) return note(ifEmpty);
  const head = el("tr", {}, ...headings.map((heading) => el("th", { scope: "col" }, heading)));
  const body = el("tbody");
  for (const cells of rows) body.append(row(cells));
  return el("table", {}, el("thead", {}, head), body);
}

/**
 * @param {Record<string, Content>} values by label
 * @returns {HTMLElement}
 */
export function facts(values) {
  return el("dl", {}, ...Object.entries(values).map(([label, value]) => el("div", {}, el("dt", {}, label), el("dd", {}, value))));
}

/**
 * @param {string} action the button's label
 * @param {() => void} submit
 * @param {...Content} fields
 * @returns {HTMLElement}
 */
export function form(action, submit, ...fields) {
  /** @type {EventListener} */
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return el("form", { onsubmit }, ...fields, el("button", {}, action));
}

/**
 * Makes a container show the children, and keeps the nodes that it can: a refresh then spoils no click or selection.
 * @param {Node} container
 * @param {...Node} children
 */
export function show(container, ...children) {
  const shown = container.childNodes;
  children.forEach((child, i) => {
    if (i >= shown.length) {
      container.append(child);
    } else if (shown[i].cloneNode().isEqualNode(child.cloneNode())) {
      shown[i].onclick = child.onclick;
      show(shown[i], ...child.childNodes);
    } else {
      shown[i].replaceWith(child);
    }
  });
  while (shown.length > children.length) container.lastChild.remove();
}
