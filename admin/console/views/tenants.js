import { card, el, note, show, table } from "../dom.js";
import { bytes, count, rate } from "../format.js";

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
 * @property {string | null} follows
 */

/** @type {import("../app.js").View} */
export function tenants(page) {
  const view = el("div");
  page.refresh(async () => {
    const all = page.inDefaultTenant ? await page.askIfAllowed(["TENANT.LIST"]) : null;
    const reply = all ?? (await page.askIfAllowed(["TENANT.INFO"]));
    if (reply === null) {
      show(view, card("Tenants", note("This user may not see their quotas.")));
      return;
    }
    const rows = [reply].flat().map((/** @type {Tenant} */ tenant) => [
      tenant.name,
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
    const headings = ["Name", "Memory", "Eviction", "Clients", "Rate limit", "Throttled", "Placement", "Partitions", "Across them", "Follows"];
    show(view, card("Tenants", table(headings, rows)));
  });
  return view;
}

/** @type {(used: number, limit: number, format: (n: number) => string) => import("../dom.js").Content} */
function usage(used, limit, format) {
  if (limit === 0) return format(used);
  return el("span", {}, el("meter", { max: limit, high: 0.9 * limit, value: used }), `${format(used)} of ${format(limit)}`);
}
