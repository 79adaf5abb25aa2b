import { pairs } from "../api.js";
import { card, code, el, excerpt, facts, field, form, note, reveal, table } from "../dom.js";
import { bytes, count, millis } from "../format.js";

/** @typedef {import("../api.js").Command} Command */
/** @typedef {(...commands: Command[]) => Promise<unknown[]>} Ask */

const [maxItems, maxTextBytes, maxDocumentBytes] = [100, 2 ** 16, 2 ** 23];
const last = String(maxItems - 1);
const lastArrayIndex = String(2n ** 64n - 2n);

/** @type {Record<string, {size: string, read: (key: string) => Command, headings: string[], rows: (reply: never) => (string | number)[][]}>} */
const collections = {
  hash: { size: "HLEN", read: (key) => ["HSCAN", key, "0", "COUNT", last], headings: ["Field", "Value"], rows: ([, items]) => pairs(items) },
  set: { size: "SCARD", read: (key) => ["SSCAN", key, "0", "COUNT", last], headings: ["Member"], rows: ([, items]) => items.map((item) => [item]) },
  list: { size: "LLEN", read: (key) => ["LRANGE", key, "0", last], headings: ["Index", "Element"], rows: (items) => [...items.entries()] },
  zset: { size: "ZCARD", read: (key) => ["ZRANGE", key, "0", last, "WITHSCORES"], headings: ["Member", "Score"], rows: (items) => items },
  array: { size: "ARCOUNT", read: (key) => ["ARSCAN", key, "0", lastArrayIndex, "LIMIT", String(maxItems)], headings: ["Index", "Element"], rows: (items) => items },
  vectorset: { size: "VCARD", read: (key) => ["VRANGE", key, "-", "+", String(maxItems)], headings: ["Element"], rows: (items) => items.map((item) => [item]) },
  stream: {
    size: "XLEN", read: (key) => ["XREVRANGE", key, "+", "-", "COUNT", String(maxItems)], headings: ["ID", "Fields"],
    rows: (entries) => entries.map(([id, fields]) => [id, JSON.stringify(fields)]),
  },
};

/** @type {import("../app.js").View} */
export function keys(page) {
  const { key: name, db: number = "0" } = page.choices;
  const key = el("input", { name: "key", value: name ?? "", spellcheck: false });
  const db = el("input", { name: "db", type: "number", required: true, min: 0, value: number });
  const result = el("div", { className: "stack" });

  // A read may renew a key's TTL, so the value is read only when the user asks.
  if (name !== undefined) page.attempt(async () => reveal(result, await describeKey(page, number, name)));
  page.refresh(() => page.ask(["SELECT", number]));
  const query = form("Show", () => page.choose({ key: key.value, db: db.value }), field("Key", key, "wide"), field("Database", db));
  return el("div", {}, card("Keys", query), result);
}

/** @type {(page: import("../page.js").Page, db: string, key: string) => Promise<HTMLElement>} */
async function describeKey(page, db, key) {
  /** @type {Ask} */
  const ask = async (...commands) => (await page.ask(["SELECT", db], ...commands)).slice(1);
  const [type, ttl, size] = await ask(["TYPE", key], ["PTTL", key], ["MEMORY", "USAGE", key]);
  if (type === "none") return card(key, note("There is no such key."));
  const summary = { Type: type, Expires: ttl < 0 ? "never" : `in ${millis(ttl)}`, Memory: bytes(size) };
  if (type === "vectorset") {
    const [info] = await ask(["VINFO", key]);
    Object.assign(summary, { Dimensions: info["vector-dim"], Quantization: info["quant-type"] });
  }
  const value = type === "string" ? readString(ask, key) : type === "ReJSON-RL" ? readDocument(ask, key, size) : readCollection(ask, key, type);
  return card(key, facts(summary), ...(await value));
}

/** @type {(ask: Ask, key: string) => Promise<HTMLElement[]>} */
async function readString(ask, key) {
  const [length, text] = await ask(["STRLEN", key], ["GETRANGE", key, "0", String(maxTextBytes - 1)]);
  return [note(length > maxTextBytes ? `The first ${bytes(maxTextBytes)} of ${bytes(length)}` : ""), excerpt(text, Infinity)];
}

/** @type {(ask: Ask, key: string, size: number) => Promise<HTMLElement[]>} No command reads just the start of a document. */
async function readDocument(ask, key, size) {
  if (size > maxDocumentBytes) return [note("It is too large to fetch here. Use JSON.GET with a path, in a Redis client.")];
  return [note(""), excerpt((await ask(["JSON.GET", key]))[0], maxTextBytes)];
}

/** @type {(ask: Ask, key: string, type: string) => Promise<HTMLElement[]>} */
async function readCollection(ask, key, type) {
  if (!Object.hasOwn(collections, type)) return [note("Use a Redis client to read this type.")];
  const kind = collections[type];
  const [length, reply] = await ask([kind.size, key], kind.read(key));
  const rows = kind.rows(reply).slice(0, maxItems).map((cells) => cells.map((cell) => code(String(cell))));
  return [note(`${count(rows.length)} of ${count(length)}`), table(kind.headings, rows)];
}
