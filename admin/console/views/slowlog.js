import { card, code, el, note, show, table } from "../dom.js";
import { duration, moment } from "../format.js";

/** @typedef {[id: number, unixSeconds: number, microseconds: number, words: string[], address: string, name: string]} SlowCommand */

/** @type {import("../app.js").View} */
export function slowlog(page) {
  const view = el("div");
  page.refresh(async () => {
    const /** @type {SlowCommand[] | null} */ commands = await page.askIfAllowed(["SLOWLOG", "GET", "128"]);
    const rows = commands?.map(([, time, took, words, address, name]) => [moment(1000 * time), duration(took), code(name || address), code(words.join(" "))]);
    show(view, card("Slow commands", rows ? table(["Time", "Took", "Client", "Command"], rows, "There are none.") : note("This user may not see them.")));
  });
  return view;
}
