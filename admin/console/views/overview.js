import { parseInfo } from "../api.js";
import { Chart, powerOfTwoAbove, roundNumberAbove } from "../chart.js";
import { card, el, facts, show, trouble } from "../dom.js";
import { bytes, count, duration, percent, rate } from "../format.js";
import { memoryCard } from "../memory.js";
import { patienceMillis, refreshMillis } from "../page.js";
import { clusterTrouble } from "./members.js";

/** @typedef {Record<string, {histogram_usec: Record<string, number>}>} Histograms By command; the counts are cumulative. */
/** @typedef {{time: number, info: Record<string, string>, calls: Map<number, number>}} Reading */

/** @type {import("../app.js").View} */
export function overview(page) {
  const throughput = new Chart("Throughput", ["commands"], rate, roundNumberAbove);
  const latency = new Chart("Latency", ["p50", "p99"], duration, powerOfTwoAbove);
  const memory = new Chart("Memory", ["used"], bytes, powerOfTwoAbove);
  const hitRatio = new Chart("Hit ratio", ["hits"], percent, () => 1);
  const [summary, charts, details] = [el("section"), el("div", { className: "halves" }), el("div", { className: "halves" })];
  const draw = () => show(charts, ...[throughput, latency, memory, hitRatio].map((chart) => chart.draw()));
  const drawing = setInterval(draw, refreshMillis); // time goes on while the server is away
  page.signal.addEventListener("abort", () => clearInterval(drawing));

  /** @type {Reading | undefined} */
  let before;
  page.refresh(async () => {
    const info = parseInfo((await page.ask(["INFO"]))[0]);
    const now = { time: performance.now(), info, calls: callsByBucket((await page.askIfAllowed(["LATENCY", "HISTOGRAM"])) ?? {}) };
    const members = info.grid_enabled === "1" && page.inDefaultTenant ? await page.askIfAllowed(["GRID.MEMBERS"]) : null;
    if (before && now.time - before.time < patienceMillis) {
      /** @type {(name: string) => number} Totals fall after a restart. */
      const growth = (name) => Math.max(now.info[name] - before.info[name], 0);
      const reads = growth("keyspace_hits") + growth("keyspace_misses");
      throughput.add((1000 * growth("total_commands_processed")) / (now.time - before.time));
      latency.add(...[0.5, 0.99].map((share) => quantile(before.calls, now.calls, share)));
      hitRatio.add(reads > 0 ? growth("keyspace_hits") / reads : null);
    }
    memory.add(Number(now.info.used_memory));
    before = now;
    show(summary, ...clusterTrouble(info, members ?? []), summarize(info));
    show(details, memoryCard("Where the bytes are", info), ...(info.role === "slave" ? [sourceCard(info)] : []));
    draw();
  });
  return el("div", {}, summary, charts, details);
}

/** @type {(info: Record<string, string>) => HTMLElement} */
function sourceCard(info) {
  return card("The server that it follows", facts({
    Source: `${info.master_host}:${info.master_port}`,
    Link: info.master_link_status === "up" ? "up" : trouble(info.master_link_error || (info.master_sync_in_progress === "1" ? "copying" : "down")),
    "Read, and not yet applied": bytes(Math.max(info.slave_read_repl_offset - info.slave_repl_offset, 0)),
    "Last heard from": info.master_last_io_seconds_ago < 0 ? "not connected" : `${info.master_last_io_seconds_ago} s ago`,
  }));
}

/** @type {(info: Record<string, string>) => HTMLElement} */
function summarize(info) {
  const databases = Object.keys(info).filter((name) => /^db\d+$/.test(name));
  return facts({
    Keys: count(databases.reduce((sum, name) => sum + Number(info[name].match(/keys=(\d+)/)[1]), 0)),
    Clients: count(Number(info.connected_clients)),
    "Memory limit": info.maxmemory === "0" ? "none" : bytes(Number(info.maxmemory)),
    Eviction: info.maxmemory_policy,
    Uptime: duration(1e6 * Math.max(info.uptime_in_seconds, 1)),
    Version: info.gridis_version,
  });
}

/**
 * @param {Histograms} histograms
 * @returns {Map<number, number>} the calls of all commands, by their bucket's bound in microseconds
 */
function callsByBucket(histograms) {
  const calls = new Map();
  for (const { histogram_usec } of Object.values(histograms)) {
    let below = 0;
    for (const [bound, upTo] of Object.entries(histogram_usec)) {
      calls.set(Number(bound), (calls.get(Number(bound)) ?? 0) + upTo - below);
      below = upTo;
    }
  }
  return calls;
}

/**
 * @param {Map<number, number>} before
 * @param {Map<number, number>} after
 * @param {number} share
 * @returns {number | null} the bound within which that share of the calls between two readings ended
 */
function quantile(before, after, share) {
  const recent = [...after].map(([bound, calls]) => [bound, calls - (before.get(bound) ?? 0)])
    .filter(([, calls]) => calls > 0).sort(([a], [b]) => a - b);
  let wanted = share * recent.reduce((sum, [, calls]) => sum + calls, 0);
  return recent.find(([, calls]) => (wanted -= calls) <= 0)?.[0] ?? null;
}
