import { parseInfo } from "../api.js";
import { card, code, el, facts, note, show, table } from "../dom.js";
import { count } from "../format.js";

/** @typedef {{id: number, address: string, state: string, self: number, replicas: number, leads: number, zone: string, version: string}} Member */
/** @typedef {{partition: number, leader: number | null, term: number, replicas: number[], moving: number, keys: number}} Partition */

/** @type {import("../app.js").View} */
export function members(page) {
  const view = el("div");
  page.refresh(async () => {
    const info = parseInfo((await page.ask(["INFO", "grid"]))[0]);
    if (info.grid_enabled !== "1") {
      show(view, card("Members", note("This server is a single node. Start it with --cluster-init to found a cluster.")));
      return;
    }
    const /** @type {[Member[], Partition[]]} */ [all, partitions] = await page.ask(["GRID.MEMBERS"], ["GRID.PARTITIONS"]);
    const summary = facts({ State: info.grid_state, Members: info.grid_members, "Replicas to move": info.grid_moving });
    const rows = all.map((member) => [
      `${member.id}${member.self ? " (this one)" : ""}`,
      code(member.address),
      member.state,
      `${member.leads} of ${member.replicas}`,
      member.zone,
      member.version,
      el("div", { className: "partitions" }, ...partitions.map((partition) => square(member, partition))),
    ]);
    show(view, el("section", {}, summary), card("Members",
      table(["Member", "Address", "State", "Leads", "Zone", "Version", "Partitions"], rows),
      note("A solid square is a partition that the member leads, a pale one a replica. An outline means that it is moving.")));
  });
  return view;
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
