// Builds the page. Strings only ever become text nodes, so no key or value can be taken for markup.

/** @typedef {Node | string | number} Content */

// What would not show, would show as something else, or would turn the text around it.
const unseen = /\\|(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;
const maxShownCharacters = 300;

/** @type {(character: string) => string} */
function escape(character) {
  const point = character.codePointAt(0);
  const named = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" }[character];
  return named ?? (point < 0x80 ? `\\x${point.toString(16).padStart(2, "0")}` : `\\u{${point.toString(16)}}`);
}

/** @type {(content: Content) => Content} */
const visible = (content) => (typeof content === "string" ? content.replace(unseen, escape) : content);

/**
 * @param {string} tag
 * @param {Record<string, string | number | boolean | EventListener>} properties
 * @param {...Content} children
 * @returns {HTMLElement}
 */
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.map(visible));
  return element;
}

/** @type {(text: string, limit: number) => HTMLElement} */
export function excerpt(text, limit) {
  const rest = text.length > limit ? [el("span", { className: "muted" }, ` … ${(text.length - limit).toLocaleString("en")} more characters`)] : [];
  return el("code", {}, new Text(visible(text.slice(0, limit)).replace(/^ | $/g, escape)), ...rest);
}

/** @type {(text: string) => HTMLElement} */
export const code = (text) => excerpt(text, maxShownCharacters);

/** @type {(source: string) => HTMLElement} A program keeps its lines and its backslashes. */
export const listing = (source) => el("pre", {}, new Text(source.replace(unseen, (c) => ("\\\n\r\t".includes(c) ? c : escape(c)))));

/** @type {(content: Content) => HTMLElement} */
export const trouble = (content) => el("strong", { className: "bad" }, content);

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

/**
 * show, for the answer to a click, which it scrolls to when that first appears.
 * @param {HTMLElement} container
 * @param {...Node} children
 */
export function reveal(container, ...children) {
  const isNew = !container.hasChildNodes();
  show(container, ...children);
  if (isNew) container.firstChild?.scrollIntoView({ block: "nearest" });
}
