import { card, el, link, listing, note, reveal, show, table } from "../dom.js";

/** @typedef {{name: string, current: number | null, versions: number[]}} Processor */

/** @type {import("../app.js").View} */
export function processors(page) {
  const [list, source] = [el("div", { className: "list" }), el("div", { className: "stack" })];
  const chosen = page.choices;

  page.refresh(async () => {
    const /** @type {Processor[]} */ all = (await page.ask(["PROCESSOR.LIST"]))[0];
    const rows = all.map(({ name, current, versions }) => {
      const links = new DocumentFragment();
      links.append(...versions.map((version) => link(`@${version}`, () => page.choose({ name, version }))));
      return [name, current === null ? "none" : `@${current}`, links];
    });
    show(list, table(["Name", "Current", "Versions"], rows, "There are none. PROCESSOR.DEPLOY adds one."));
    if (!chosen.name) return;
    const exists = all.some(({ name, versions }) => name === chosen.name && versions.includes(Number(chosen.version)));
    const text = exists ? listing((await page.ask(["PROCESSOR.GET", chosen.name, chosen.version]))[0].source) : note("It has been deleted.");
    reveal(source, card(`${chosen.name}@${chosen.version}`, text));
  });
  return el("div", {}, card("Processors", list), source);
}
