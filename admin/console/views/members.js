import { parseInfo } from "../api.js";
import { card, code, el, facts, note, show, table, trouble } from "../dom.js";
import { count } from "../format.js";

/** @typedef {{id: number, address: string, state: string, self: number, replicas: number, leads: number, zone: string, version: string}} Member */
/** @typedef {{partition: number, leader: number | null, term: number, replicas: number[], moving: number, keys: number}} Partition */

/** @type {(member: Member) => boolean} One that is lost has been failed for longer than the grace time. */
const isDown = (member) => member.state === "failed" || member.state === "lost";

/** @type {import("../app.js").View} */
export function members(page) {
  const view = el("div");
  page.refresh(async () => {
    const info = parseInfo((await page.ask(["INFO", "grid"]))[0]);
    if (info.grid_enabled !== "1") {
      show(view, card("Members", note("This server is a single node. Start it with --cluster-init to found a cluster.")));
      return;
    }
    const /** @type {Member[] | null} */ all = await page.askIfAllowed(["GRID.MEMBERS"]);
    const /** @type {Partition[]} */ partitions = (await page.askIfAllowed(["GRID.PARTITIONS"])) ?? [];
    if (all === null) {
      show(view, card("Members", ...clusterTrouble(info, []), note(`There are ${info.grid_members}. This user may not list them.`)));
      return;
    }
    const troubles = clusterTrouble(info, all);
    const summary = facts({ State: troubles.length > 0 ? trouble("in trouble") : "ok", Members: info.grid_members, "Replicas to move": info.grid_moving });
    const rows = all.map((member) => [
      `${member.id}${member.self ? " (this one)" : ""}`,
      code(member.address),
      isDown(member) ? trouble(member.state) : member.state,
      `${member.leads} of ${member.replicas}`,
      member.zone,
      member.version,
      el("div", { className: "partitions" }, ...partitions.map((partition) => square(member, partition))),
    ]);
    show(view, el("section", {}, ...troubles, summary), card("Members",
      table(["Member", "Address", "State", "Leads", "Zone", "Version", "Partitions"], rows),
      note("A solid square is a partition that the member leads, a pale one a replica. An outline means that it is moving.")));
  });
  return view;
}

/** @type {(info: Record<string, string>, all: Member[]) => HTMLElement[]} */
export function clusterTrouble(info, all) {
  const troubles = all.filter(isDown).map((member) => `Member ${member.id} at ${member.address} has failed.`);
  if (info.grid_enabled === "1" && info.grid_state !== "ok") troubles.push("Some keys cannot be served.");
  return troubles.map((text) => el("p", {}, trouble(text)));
}

/** @type {(member: Member, partition: Partition) => HTMLElement} */
function square(member, partition) {
  const title = `Partition ${partition.partition}: term ${partition.term}, ${count(partition.keys)} keys`;
  const element = el("span", { className: "partition", title }, partition.partition);
  const held = partition.replicas.includes(member.id);
  element.classList.toggle("replica", held);
  element.classList.toggle("leader", partition.leader === member.id);
  element.classList.toggle("moving", held && Boolean(partition.moving));
  return element;
}
