import { card, code, el, facts, field, form, link, show, table } from "../dom.js";
import { bytes, count, millis } from "../format.js";

/** @typedef {{name: string, pattern: string, indexes: string[], expiry: {policy: string, ms: number} | null, journal: number}} Keyset */
/** @typedef {{attribute: string, state: string, progress: number, items: number | null, memory: number | null}} Index */
/** @typedef {{plan: string, index: string | null, shards: number, "suggested-index": string | null}} Plan */
/** @typedef {[key: string, attributes: Record<string, string>]} Entry */

const maxColumns = 24;

/** @type {import("../app.js").View} */
export function keysets(page) {
  const keyset = el("input", { name: "keyset", required: true, placeholder: "a name, or user:<id>" });
  const example = el("input", { name: "example", required: true, value: "ALL", spellcheck: false });
  const sortBy = el("input", { name: "sortby" });
  const limit = el("input", { name: "limit", type: "number", required: true, min: 1, max: 1000, value: 50 });
  const db = el("input", { name: "db", type: "number", required: true, min: 0, value: 0 });
  const [list, results] = [el("div"), el("div", { className: "stack", id: "results" })];

  const find = () => page.attempt(async () => {
    const query = [keyset.value, example.value, ...(sortBy.value ? ["SORTBY", sortBy.value] : []), "LIMIT", limit.value];
    const info = /[<*]/.test(keyset.value) ? [] : [["KEYSET.INFO", keyset.value]];
    show(results);
    const [, plan, entries, details] =
      await page.ask(["SELECT", db.value], ["KEYSET.EXPLAIN", ...query], ["KEYSET.QBE", ...query, "WITHVALUES"], ...info);
    show(results, el("div", { className: "halves" }, planCard(plan), indexCard(details?.["index-status"] ?? [])), entryCard(entries));
  });

  /** @param {string} name */
  const pick = (name) => {
    [keyset.value, example.value, sortBy.value] = [name, "ALL", ""];
    find();
  };

  page.attempt(async () => {
    const rows = (await page.ask(["KEYSET.LIST"]))[0].map((/** @type {Keyset} */ k) => [
      link(k.name, () => pick(k.name)),
      code(k.pattern),
      k.indexes.join(", "),
      k.expiry ? `${millis(k.expiry.ms)} after it is ${k.expiry.policy}` : "",
      k.journal ? bytes(k.journal) : "",
    ]);
    show(list, table(["Name", "Pattern", "Indexes", "Expiry", "Journal"], rows, "There are none. A pattern can be queried without one."));
  });

  const query = form("Find", find, field("Keyset", keyset), field("Example", example, "wide"), field("Sort by", sortBy),
    field("Limit", limit), field("Database", db));
  return el("div", {}, card("Keysets", list), card("Query by example", query), results);
}

/** @type {(plan: Plan) => HTMLElement} */
function planCard(plan) {
  return card("Plan", facts({
    Method: plan.plan,
    Index: plan.index ?? "none",
    Shards: plan.shards,
    "Index that would help": plan["suggested-index"] ?? "none",
  }));
}

/** @type {(indexes: Index[]) => HTMLElement} */
function indexCard(indexes) {
  const rows = indexes.map((index) => [
    index.attribute,
    index.state === "ready" ? index.state : `${index.state}, ${index.progress}%`,
    index.items === null ? "hidden" : count(index.items),
    index.memory === null ? "hidden" : bytes(index.memory),
  ]);
  return card("Indexes", table(["Attribute", "State", "Items", "Memory"], rows, "There are none."));
}

/** @type {(entries: Entry[]) => HTMLElement} */
function entryCard(entries) {
  const names = [...new Set(entries.flatMap(([, attributes]) => Object.keys(attributes)))];
  const columns = names.slice(0, maxColumns);
  const rows = entries.map(([key, attributes]) =>
    [key, ...columns.map((name) => (Object.hasOwn(attributes, name) ? attributes[name] : ""))].map(code));
  const cut = names.length > maxColumns ? `, with ${maxColumns} of their ${count(names.length)} attributes` : "";
  return card(`Entries: ${count(entries.length)}${cut}`, table(["Key", ...columns], rows, "No entry matches."));
}
