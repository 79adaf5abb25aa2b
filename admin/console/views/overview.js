import { parseInfo } from "../api.js";
import { Chart, powerOfTwoAbove, roundNumberAbove } from "../chart.js";
import { el, facts, show } from "../dom.js";
import { bytes, count, duration, percent, rate } from "../format.js";

/** @typedef {Record<string, {histogram_usec: Record<string, number>}>} Histograms By command; the counts are cumulative. */
/** @typedef {{time: number, info: Record<string, string>, calls: Map<number, number>}} Reading */

/** @type {import("../app.js").View} */
export function overview(page) {
  const throughput = new Chart("Throughput", ["commands"], rate, roundNumberAbove);
  const latency = new Chart("Latency", ["p50", "p99"], duration, powerOfTwoAbove);
  const memory = new Chart("Memory", ["used"], bytes, powerOfTwoAbove);
  const hitRatio = new Chart("Hit ratio", ["hits"], percent, () => 1);
  const [summary, charts] = [el("section"), el("div", { className: "halves" })];

  /** @type {Reading | undefined} */
  let before;
  page.refresh(async () => {
    const [text, histograms] = await page.ask(["INFO"], ["LATENCY", "HISTOGRAM"]);
    const now = { time: performance.now(), info: parseInfo(text), calls: callsByBucket(histograms) };
    if (before) {
      /** @type {(name: string) => number} Totals fall after a restart. */
      const growth = (name) => Math.max(now.info[name] - before.info[name], 0);
      const reads = growth("keyspace_hits") + growth("keyspace_misses");
      throughput.add((1000 * growth("total_commands_processed")) / (now.time - before.time));
      latency.add(...[0.5, 0.99].map((share) => quantile(before.calls, now.calls, share)));
      hitRatio.add(reads > 0 ? growth("keyspace_hits") / reads : null);
    }
    memory.add(Number(now.info.used_memory));
    before = now;
    show(summary, summarize(now.info));
    show(charts, ...[throughput, latency, memory, hitRatio].map((chart) => chart.draw()));
  });
  return el("div", {}, summary, charts);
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
