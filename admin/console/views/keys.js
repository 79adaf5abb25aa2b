import { card, code, el, excerpt, facts, field, form, note, reveal, table } from "../dom.js";
import { bytes, count, millis } from "../format.js";

/** @typedef {import("../api.js").Command} Command */

const [maxItems, maxCharacters] = [100, 65_536];
const last = String(maxItems - 1);

/** @type {(items: string[]) => string[][]} */
const pairs = (items) => items.flatMap((item, i) => (i % 2 ? [] : [[item, items[i + 1]]]));

/** @type {Record<string, {size: string, read: (key: string) => Command, headings: string[], rows: (reply: never) => (string | number)[][]}>} */
const collections = {
  hash: { size: "HLEN", read: (key) => ["HSCAN", key, "0", "COUNT", last], headings: ["Field", "Value"], rows: ([, items]) => pairs(items) },
  set: { size: "SCARD", read: (key) => ["SSCAN", key, "0", "COUNT", last], headings: ["Member"], rows: ([, items]) => items.map((item) => [item]) },
  list: { size: "LLEN", read: (key) => ["LRANGE", key, "0", last], headings: ["Index", "Element"], rows: (items) => [...items.entries()] },
  zset: { size: "ZCARD", read: (key) => ["ZRANGE", key, "0", last, "WITHSCORES"], headings: ["Member", "Score"], rows: (items) => items },
  vectorset: { size: "VCARD", read: (key) => ["VRANGE", key, "-", "+", String(maxItems)], headings: ["Element"], rows: (items) => items.map((item) => [item]) },
  stream: {
    size: "XLEN", read: (key) => ["XREVRANGE", key, "+", "-", "COUNT", String(maxItems)], headings: ["ID", "Fields"],
    rows: (entries) => entries.map(([id, fields]) => [id, JSON.stringify(fields)]),
  },
};

/** @type {Record<string, (key: string) => Command>} */
const texts = { string: (key) => ["GETRANGE", key, "0", String(maxCharacters)], "ReJSON-RL": (key) => ["JSON.GET", key] };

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
  /** @type {(...commands: Command[]) => Promise<unknown[]>} */
  const ask = async (...commands) => (await page.ask(["SELECT", db], ...commands)).slice(1);
  const [type, ttl, size] = await ask(["TYPE", key], ["PTTL", key], ["MEMORY", "USAGE", key]);
  if (type === "none") return card(key, note("There is no such key."));
  const summary = facts({ Type: type, Expires: ttl < 0 ? "never" : `in ${millis(ttl)}`, Memory: bytes(size) });
  if (Object.hasOwn(texts, type)) {
    const [text] = await ask(texts[type](key));
    return card(key, summary, note(size > maxCharacters ? "It may go on beyond this." : ""), excerpt(text, maxCharacters));
  }
  if (!Object.hasOwn(collections, type)) return card(key, summary, note("Use a Redis client to read this type."));
  const kind = collections[type];
  const [length, reply] = await ask([kind.size, key], kind.read(key));
  const rows = kind.rows(reply).slice(0, maxItems).map((cells) => cells.map((cell) => code(String(cell))));
  return card(key, summary, note(`${count(rows.length)} of ${count(length)}`), table(kind.headings, rows));
}
