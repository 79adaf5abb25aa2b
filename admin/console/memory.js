// Shows where a tenant's bytes are.

import { card, table } from "./dom.js";
import { bytes } from "./format.js";

const uses = {
  used_memory_dataset: "Keys and indexes", used_memory_scripts: "Code", mem_keysets: "Keysets and claims", mem_timers: "Timers", mem_journals: "Journals",
  mem_once_replies: "Replies of ONCE", mem_cursors: "Cursors", mem_intents: "Transactions under way", mem_users: "Users", mem_tracking: "Tracking", mem_logs: "Logs",
  mem_clients_normal: "Clients", mem_clients_slaves: "Replicas' buffers", mem_replication_backlog: "Backlog for replicas",
};

/** @type {(title: string, sizes: Record<string, string | number>) => HTMLElement} The sizes have their names in INFO. */
export function memoryCard(title, sizes) {
  const names = Object.keys(uses).filter((name) => sizes[name] > 0).sort((a, b) => sizes[b] - sizes[a]);
  return card(title, table(["Use", "Size"], names.map((name) => [uses[name], bytes(Number(sizes[name]))])));
}
