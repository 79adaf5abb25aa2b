// Uses Gridis's keysets, processors, timers and events through node-redis.

import { createClient } from "redis";

/** @typedef {{type: string, key: string, old: Record<string, string>, new: Record<string, string>}} MapEvent */

const pay = `
if entry:get('status') ~= 'open' then error('the order is not open') end
entry:set('status', 'paid')
return entry:get('total')`;

const orders = [
  { id: 1, status: "open", total: 40 },
  { id: 2, status: "open", total: 15 },
  { id: 3, status: "paid", total: 8 },
];

const client = await createClient({ url: process.argv[2] ?? "redis://127.0.0.1:6379" }).connect();

/** @type {<Reply>(...words: string[]) => Promise<Reply>} */
const run = (...words) => client.sendCommand(words);

// Definitions can be repeated at every start.
await run("KEYSET.CREATE", "example-orders", "example:order:<id:int>", "INDEX", "status", "JOURNAL", "1mb");
await run("PROCESSOR.DEPLOY", "example-pay", pay);

await run("KEYSET.DEL", "example-orders", "ALL");
await run("KEYSET.ADD", "example-orders", ...orders.map((order) => JSON.stringify(order)));
const [first, second] = await run("KEYSET.QBE", "example-orders", JSON.stringify({ status: "open" }), "SORTBY", "total");
console.log("open:", first, second);
console.log("paid:", await run("INVOKE", "example-pay", first));

// A cursor taken first means that the event cannot be missed.
const [cursor] = await run("EVENTS.READ", "__map__:example-orders", "$");
await run("TIMER.SET", "example-pay-later", "AFTER", "100", "DO", "INVOKE", "example-pay", second);
const [, events] = await run("EVENTS.READ", "__map__:example-orders", cursor, "BLOCK", "2000");
for (const text of events) {
  /** @type {MapEvent} */
  const event = JSON.parse(text);
  console.log(`${event.type}: ${event.key} from ${event.old.status} to ${event.new.status}`);
}

await client.close();
