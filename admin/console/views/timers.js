import { card, code, el, field, link, note, show, table } from "../dom.js";
import { count, millis, moment } from "../format.js";

/**
 * @typedef {object} Timer It has one of cron, every, at and after.
 * @property {string} name
 * @property {string} [cron]
 * @property {string} [tz]
 * @property {number} [every]
 * @property {number} [at]
 * @property {number} [after]
 * @property {string[]} do
 * @property {number} paused
 * @property {number} running
 * @property {number} runs
 * @property {number | null} next
 */
/** @typedef {{run: number, due: number, started: number, ended: number | null, status: string, result?: string | null, error?: string}} Run */

const maxListed = 200;

/** @type {import("../app.js").View} */
export function timers(page) {
  const match = el("input", { name: "match", value: "*" });
  const [list, details] = [el("div"), el("div", { className: "halves" })];
  /** @type {string | undefined} */
  let chosen;

  /** @param {string} name */
  const open = async (name) => {
    chosen = name;
    const [dues, runs] = await page.ask(["TIMER.NEXT", name, "5"], ["TIMER.HISTORY", name]);
    const next = table(["Due"], dues.map((due) => [moment(due)]), "It will not run again by itself.");
    const history = table(["Run", "Due", "Late", "Took", "Status", "Result"], runs.map(describeRun), "It has not run yet.");
    if (chosen === name) show(details, card(`Next runs of ${name}`, next), card("History", history));
  };

  page.refresh(async () => {
    const { found, more } = await findTimers(page, match.value || "*");
    const rows = found.map((timer) => [
      link(timer.name, () => page.attempt(() => open(timer.name))),
      schedule(timer),
      code(timer.do.join(" ")),
      timer.running ? "running" : timer.paused ? "paused" : "waiting",
      count(timer.runs),
      timer.next === null ? "never" : moment(timer.next),
    ]);
    show(list, table(["Name", "Schedule", "Command", "State", "Runs", "Next"], rows, "There are none."),
      note(more ? "There are more. Narrow the names to see them." : ""));
    if (found.some((timer) => timer.name === chosen)) await open(chosen);
    else show(details);
  });
  return el("div", {}, card("Timers", field("Names that match", match), list), details);
}

/**
 * @param {import("../page.js").Page} page
 * @param {string} glob
 * @returns {Promise<{found: Timer[], more: boolean}>}
 */
async function findTimers(page, glob) {
  const found = [];
  let cursor = "0";
  // Pages grow, so that a rare name among a million timers takes few requests.
  for (let size = maxListed; found.length < maxListed; size *= 2) {
    const [[next, some]] = await page.ask(["TIMER.LIST", "MATCH", glob, "CURSOR", cursor, "COUNT", String(size)]);
    found.push(...some);
    if ((cursor = next) === "0") break;
  }
  const more = cursor !== "0" || found.length > maxListed;
  return { found: found.slice(0, maxListed).sort((a, b) => a.name.localeCompare(b.name)), more };
}

/** @type {(timer: Timer) => import("../dom.js").Content} */
function schedule(timer) {
  if ("cron" in timer) return el("span", {}, code(timer.cron), ` ${timer.tz}`);
  if ("every" in timer) return `every ${millis(timer.every)}`;
  if ("after" in timer) return `after ${millis(timer.after)}`;
  return moment(timer.at);
}

/** @type {(run: Run) => import("../dom.js").Content[]} */
function describeRun(run) {
  return [
    run.run,
    moment(run.due),
    millis(run.started - run.due),
    run.ended === null ? "" : millis(run.ended - run.started),
    el("span", { className: run.status === "failed" ? "bad" : "" }, run.status),
    code(run.error ?? run.result ?? ""),
  ];
}
