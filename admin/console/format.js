// Writes numbers and times for people.

import { el } from "./dom.js";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @type {(n: number) => string} */
export const count = (n) => n.toLocaleString("en");

/** @type {(n: number) => string} */
export const rate = (n) => `${compact.format(n)}/s`;

/** @type {(share: number) => string} */
export const percent = (share) => `${Number((100 * share).toFixed(1))}%`;

/** @type {(n: number) => string} */
export const bytes = (n) => scaled(n, [["GB", 2 ** 30], ["MB", 2 ** 20], ["KB", 2 ** 10], ["B", 1]]);

/** @type {(microseconds: number) => string} */
export const duration = (microseconds) =>
  scaled(microseconds, [["d", 864e8], ["h", 36e8], ["min", 6e7], ["s", 1e6], ["ms", 1e3], ["µs", 1]]);

/** @type {(milliseconds: number) => string} */
export const millis = (milliseconds) => (milliseconds === 0 ? "0 ms" : duration(1000 * milliseconds));

/**
 * @param {number} n
 * @param {[string, number][]} units the largest first
 * @returns {string}
 */
function scaled(n, units) {
  const [name, size] = units.find(([, size]) => n >= size) ?? units.at(-1);
  return `${Number((n / size).toFixed(2))} ${name}`;
}

/**
 * @param {number} unixMillis
 * @returns {HTMLElement} the time in the browser's zone
 */
export function moment(unixMillis) {
  const date = new Date(unixMillis);
  return el("time", { title: date.toISOString() }, date.toLocaleString("sv")); // Swedish dates are ISO's
}
