import { card, el, link, note, reveal, show, table } from "../dom.js";
import { bytes, count, rate } from "../format.js";
import { memoryCard } from "../memory.js";

/**
 * @typedef {object} Tenant A limit of 0 is none.
 * @property {string} name
 * @property {number} used_memory
 * @property {number} maxmemory
 * @property {string} policy
 * @property {number} connected_clients
 * @property {number} maxclients
 * @property {number} maxops
 * @property {number} throttled_commands
 * @property {string} placement
 * @property {number} partitions
 * @property {number} shards_to_move
 * @property {number} cross_partition_transactions
 * @property {Record<string, number>} memory of this server's copy, by the names in INFO
 * @property {string | null} follows
 */

/** @type {import("../app.js").View} */
export function tenants(page) {
  const [list, details] = [el("div", { className: "list" }), el("div", { className: "halves" })];
  page.refresh(async () => {
    const all = page.inDefaultTenant ? await page.askIfAllowed(["TENANT.LIST"]) : null;
    const reply = all ?? (await page.askIfAllowed(["TENANT.INFO"]));
    if (reply === null) {
      show(list, note("This user may not see their quotas."));
      return;
    }
    const /** @type {Tenant[]} */ listed = [reply].flat();
    const rows = listed.map((tenant) => [
      link(tenant.name, () => page.choose({ name: tenant.name })),
      usage(tenant.used_memory, tenant.maxmemory, bytes),
      tenant.policy,
      usage(tenant.connected_clients, tenant.maxclients, count),
      tenant.maxops ? rate(tenant.maxops) : "none",
      count(tenant.throttled_commands),
      tenant.placement,
      tenant.shards_to_move ? `${tenant.partitions}, with ${tenant.shards_to_move} shards to move` : tenant.partitions,
      count(tenant.cross_partition_transactions),
      tenant.follows ?? "",
    ]);
    const headings = ["Name", "Memory", "Eviction", "Clients", "Rate limit", "Throttled", "Placement", "Partitions", "Transactions across them", "Follows"];
    show(list, table(headings, rows));
    const chosen = listed.filter((tenant) => tenant.name === page.choices.name);
    reveal(details, ...chosen.map((tenant) => memoryCard(`Where the bytes of ${tenant.name} are, on this server`, tenant.memory)));
  });
  return el("div", {}, card("Tenants", list), details);
}

/** @type {(used: number, limit: number, format: (n: number) => string) => import("../dom.js").Content} */
function usage(used, limit, format) {
  if (limit === 0) return format(used);
  return el("span", {}, el("meter", { max: limit, high: 0.9 * limit, value: used }), `${format(used)} of ${format(limit)}`);
}
