import { card, code, el, field, link, note, reveal, show, table, trouble } from "../dom.js";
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
 * @property {number} [failing]
 */
/** @typedef {{run: number, due: number, started: number, ended: number | null, status: string, result?: string | null, error?: string}} Run */

const maxListed = 200;

/** @type {import("../app.js").View} */
export function timers(page) {
  const match = el("input", { name: "match", value: page.choices.match ?? "", placeholder: "part of a name, or a glob" });
  const [list, details] = [el("div", { className: "list" }), el("div", { className: "halves" })];

  page.refresh(async () => {
    const { found, more } = await findTimers(page, /[*?[]/.test(match.value) ? match.value : `*${match.value}*`);
    const rows = found.map((timer) => [
      link(timer.name, () => page.choose({ match: match.value, name: timer.name })),
      schedule(timer),
      code(timer.do.join(" ")),
      el("span", {}, timer.running ? "running" : timer.paused ? "paused" : "waiting", timer.failing ? trouble(", failing") : ""),
      count(timer.runs),
      timer.paused ? "" : timer.next === null ? "never" : moment(timer.next),
    ]);
    show(list, table(["Name", "Schedule", "Command", "State", "Runs", "Next"], rows, "There are none."),
      note(more ? "There are more. Narrow the names to see them." : ""));
    if (page.choices.name !== undefined) reveal(details, ...(await describeTimer(page, page.choices.name)));
  });
  return el("div", {}, card("Timers", field("Names that match", match), list), details);
}

/** @type {(page: import("../page.js").Page, name: string) => Promise<HTMLElement[]>} */
async function describeTimer(page, name) {
  const /** @type {Timer | null} */ timer = (await page.ask(["TIMER.GET", name]))[0];
  if (timer === null) return [card(name, note("It has finished, or been deleted."))];
  const [dues, runs] = await page.ask(["TIMER.NEXT", name, "5"], ["TIMER.HISTORY", name]);
  const next = timer.paused
    ? note("It is paused, and will not run until TIMER.RESUME.")
    : table(["Due"], dues.map((due) => [moment(due)]), "It will not run again by itself.");
  const history = table(["Run", "Due", "Late", "Took", "Status", "Result"], runs.map(describeRun), "It has not run yet.");
  return [card(`Next runs of ${name}`, next), card("History", history)];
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
    cursor = next;
    if (cursor === "0") break;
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
    run.status === "failed" ? trouble(run.status) : run.status,
    code(run.error ?? run.result ?? ""),
  ];
}
