import { pairs } from "../api.js";
import { card, code, el, facts, note, show, table } from "../dom.js";
import { bytes, duration, millis, moment, percent } from "../format.js";

/**
 * @typedef {{"tracking-active": number, "sample-ratio": number, "collection-start-time-unix-ms": number, "collection-duration-ms": number,
 *   "by-cpu-time-us"?: (string | number)[], "by-net-bytes"?: (string | number)[]}} Report Each ranking has keys and their figures in turn.
 */

const start = "HOTKEYS START METRICS 2 CPU NET DURATION 60";

/** @type {import("../app.js").View} */
export function hotkeys(page) {
  const view = el("div");
  page.refresh(async () => {
    const /** @type {Report[] | null} */ reports = await page.askIfAllowed(["HOTKEYS", "GET"]);
    if (page.isForbidden("HOTKEYS")) show(view, card("Hot keys", note("This user may not see them.")));
    else if (reports === null) show(view, card("Hot keys", howToStart("Nothing has been gathered on this server.")));
    else show(view, ...describe(reports[0]));
  });
  return view;
}

/** @type {(state: string) => HTMLElement} */
const howToStart = (state) => el("p", { className: "muted" }, `${state} To watch for a minute, run this in a Redis client: `, code(start));

/** @type {(report: Report) => HTMLElement[]} */
function describe(report) {
  const summary = facts({
    State: report["tracking-active"] ? "watching" : "stopped",
    Started: moment(report["collection-start-time-unix-ms"]),
    "Watched for": millis(report["collection-duration-ms"]),
    "Commands sampled": percent(1 / report["sample-ratio"]),
  });
  return [
    card("Hot keys", summary, ...(report["tracking-active"] ? [] : [howToStart("These figures no longer change.")])),
    el("div", { className: "halves" }, ...ranking("Time", report["by-cpu-time-us"], duration), ...ranking("Traffic", report["by-net-bytes"], bytes)),
  ];
}

/** @type {(measure: string, items: (string | number)[] | undefined, format: (n: number) => string) => HTMLElement[]} */
function ranking(measure, items, format) {
  if (items === undefined) return [];
  const rows = pairs(items).map(([key, figure]) => [code(key), format(figure)]);
  return [card(`By ${measure.toLowerCase()}`, table(["Key", measure], rows, "No command has named a key."))];
}
