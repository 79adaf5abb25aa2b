// A line chart of the last minute.

import { card, el } from "./dom.js";
import { patienceMillis } from "./page.js";

/** @typedef {{time: number, values: (number | null)[]}} Point A null is a gap in its line. */

const [width, height, left, top, bottom] = [600, 190, 62, 8, 168];
const spanMillis = 60_000;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 * @returns {SVGElement}
 */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** @type {(n: number) => number} */
export const powerOfTwoAbove = (n) => 2 ** Math.ceil(Math.log2(Math.max(n, 2)));

/** @type {(n: number) => number} */
export function roundNumberAbove(n) {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(n, 1)));
  return magnitude * [1, 2, 4, 6, 8, 10].find((step) => step * magnitude >= n);
}

export class Chart {
  /** @type {Point[]} */
  #points = [];

  /**
   * @param {string} title
   * @param {string[]} series a name for each line
   * @param {(value: number) => string} format
   * @param {(peak: number) => number} ceiling picks the top of the axis
   */
  constructor(title, series, format, ceiling) {
    Object.assign(this, { title, series, format, ceiling });
  }

  /** @param {...(number | null)} values one for each line */
  add(...values) {
    const time = performance.now();
    this.#points.push({ time, values });
  }

  /** @returns {HTMLElement} */
  draw() {
    const now = performance.now();
    this.#points = this.#points.filter((point) => now - point.time < spanMillis);
    const latest = this.#points.findLast((point) => now - point.time < patienceMillis)?.values ?? [];
    const legend = this.series.map((name, i) =>
      el("span", { className: `series-${i}` }, `${name} ${typeof latest[i] === "number" ? this.format(latest[i]) : "–"}`));
    const ceiling = this.ceiling(Math.max(0, ...this.#points.flatMap((point) => point.values)));
    const lines = this.series.map((_, i) => svg("path", { class: `series-${i}`, d: this.#path(i, ceiling, now) }));
    const plot = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": this.title }, ...this.#axes(ceiling), ...lines);
    return card(this.title, el("div", { className: "legend" }, ...legend), plot);
  }

  /** @type {(ceiling: number) => SVGElement[]} */
  #axes(ceiling) {
    const levels = [0, 0.5, 1].flatMap((share) => {
      const y = bottom - share * (bottom - top);
      const label = svg("text", { x: left - 8, y: y + 4, "text-anchor": "end" }, this.format(share * ceiling));
      return [svg("line", { x1: left, x2: width, y1: y, y2: y }), label];
    });
    return [
      ...levels,
      svg("text", { x: left, y: height - 4 }, "a minute ago"),
      svg("text", { x: width, y: height - 4, "text-anchor": "end" }, "now"),
    ];
  }

  /** @type {(line: number, ceiling: number, now: number) => string} */
  #path(line, ceiling, now) {
    return this.#points.map(({ time, values }, i) => {
      if (values[line] === null) return "";
      const x = width - ((now - time) / spanMillis) * (width - left);
      const y = bottom - (values[line] / ceiling) * (bottom - top);
      const joined = i > 0 && this.#points[i - 1].values[line] !== null && time - this.#points[i - 1].time < patienceMillis;
      return `${joined ? "L" : "M"}${x.toFixed(1)} ${y.toFixed(1)}`;
    }).join("");
  }
}
