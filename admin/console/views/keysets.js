import { card, code, el, facts, field, form, link, note, reveal, show, table } from "../dom.js";
import { bytes, count, millis } from "../format.js";

/**
 * @typedef {object} Keyset
 * @property {string} name
 * @property {string} pattern
 * @property {string[]} indexes
 * @property {string[][]} compounds
 * @property {string[]} unique
 * @property {{attribute: string, keyset: string, required?: number, ondelete?: string}[]} references
 * @property {{policy: string, ms: number} | null} expiry
 * @property {number} journal
 * @property {string[]} [fields] each as it was declared
 */
/** @typedef {{held: number, delayed: number, returned: number}} Claims */
/** @typedef {{attribute: string, state: string, progress: number, items: number | null, memory: number | null}} Index */
/** @typedef {{plan: string, index: string | null, shards: number, "suggested-index": string | null}} Plan */
/** @typedef {[key: string, attributes: Record<string, string>]} Entry */

const maxColumns = 24;

const defaults = { keyset: "", example: "ALL", sortby: "", order: "ASC", limit: "50", db: "0", cursor: "0", skipped: "0" };

/** @type {import("../app.js").View} */
export function keysets(page) {
  const chosen = { ...defaults, ...page.choices };
  const keyset = el("input", { name: "keyset", required: true, value: chosen.keyset, placeholder: "a name, or user:<id>" });
  const example = el("input", { name: "example", required: true, value: chosen.example, spellcheck: false });
  const sortBy = el("input", { name: "sortby", value: chosen.sortby });
  const descending = el("input", { name: "descending", type: "checkbox", checked: chosen.order === "DESC" });
  const limit = el("input", { name: "limit", type: "number", required: true, min: 1, max: 1000, value: chosen.limit });
  const db = el("input", { name: "db", type: "number", required: true, min: 0, value: chosen.db });
  const [list, results] = [el("div", { className: "list" }), el("div", { className: "stack", id: "results" })];

  page.refresh(async () => {
    const rows = (await page.ask(["KEYSET.LIST"]))[0].map((/** @type {Keyset} */ k) => [
      el("span", {}, link(k.name, () => page.choose({ keyset: k.name, limit: limit.value, db: db.value })), k["search-index"] ? " (search index)" : ""),
      code(k.pattern),
      [...k.indexes, ...k.compounds.map((attributes) => `(${attributes.join(", ")})`), ...(k.fields ?? [])].join(", "),
      k.expiry ? `${millis(k.expiry.ms)} after it is ${k.expiry.policy}` : "",
      k.journal ? bytes(k.journal) : "",
      describeRules(k),
    ]);
    show(list, table(["Name", "Pattern", "Indexes and fields", "Expiry", "Journal", "Rules"], rows, "There are none. A pattern can be queried without one."));
  });
  if (chosen.keyset) page.attempt(async () => reveal(results, ...(await find(page, chosen))));

  const submit = () => page.choose({
    keyset: keyset.value, example: example.value, sortby: sortBy.value, order: descending.checked ? "DESC" : "ASC", limit: limit.value, db: db.value,
  });
  const query = form("Find", submit, field("Keyset", keyset), field("Example", example, "wide"), field("Sort by", sortBy),
    field("Descending", descending), field("Limit", limit), field("Database", db));
  return el("div", {}, card("Keysets", list), card("Query by example", query), results);
}

/** @type {(k: Keyset) => string} */
function describeRules(k) {
  const references = k.references.map(({ attribute, keyset, required, ondelete }) =>
    [`${attribute} refers to ${keyset}`, required && "required", ondelete && `on delete ${ondelete}`].filter(Boolean).join(", "));
  return [...k.unique.map((attribute) => `${attribute} is unique`), ...references].join("; ");
}

/** @type {(page: import("../page.js").Page, chosen: typeof defaults) => Promise<HTMLElement[]>} */
async function find(page, chosen) {
  const [select, subject] = [["SELECT", chosen.db], [chosen.keyset, chosen.example]];
  const query = [...subject, ...(chosen.sortby ? ["SORTBY", chosen.sortby, chosen.order] : [])];
  const info = /[<*]/.test(chosen.keyset) ? [] : [["KEYSET.INFO", chosen.keyset]];
  const [, plan, total, details] = await page.ask(select, ["KEYSET.EXPLAIN", ...query, "LIMIT", chosen.limit], ["KEYSET.COUNT", ...subject], ...info);
  const /** @type {Entry[]} */ entries = [];
  let { cursor } = chosen;
  do {
    const [, [next, some]] = await page.ask(select, ["KEYSET.QBE", ...query, "WITHVALUES", "CURSOR", cursor, "COUNT", String(chosen.limit - entries.length)]);
    entries.push(...some);
    cursor = next;
  } while (cursor !== "0" && entries.length < chosen.limit);

  const last = Number(chosen.skipped) + entries.length;
  const title = entries.length >= total ? count(entries.length) : `${count(last - entries.length + 1)} to ${count(last)} of ${count(total)}`;
  const more = cursor !== "0" && last < total ? link("Next page", () => page.choose({ ...chosen, cursor, skipped: String(last) })) : note("");
  const ofNamed = details ? [claimCard(details.claims), indexCard(details["index-status"])] : [];
  return [entryCard(`Entries: ${title}`, entries, more), el("div", { className: "halves" }, planCard(plan), ...ofNamed)];
}

/** @type {(claims: Claims) => HTMLElement} */
function claimCard({ held, delayed, returned }) {
  if (held + delayed + returned === 0) return card("Claims", note("No entry has a claim."));
  return card("Claims", facts({ "Held by workers": count(held), "Released, with a delay": count(delayed), "Returned, not acknowledged": count(returned) }));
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
  return card("Indexes", table(["Index", "State", "Items", "Memory"], rows, "There are none."));
}

/** @type {(title: string, entries: Entry[], more: HTMLElement) => HTMLElement} */
function entryCard(title, entries, more) {
  const names = [...new Set(entries.flatMap(([, attributes]) => Object.keys(attributes)))];
  const columns = names.slice(0, maxColumns);
  const rows = entries.map(([key, attributes]) =>
    [key, ...columns.map((name) => (Object.hasOwn(attributes, name) ? attributes[name] : ""))].map(code));
  const cut = names.length > maxColumns ? `, with ${maxColumns} of their ${count(names.length)} attributes` : "";
  return card(title + cut, el("div", { className: "list" }, table(["Key", ...columns.map(code)], rows, "No entry matches.")), more);
}
