import { card, el, link, show, table } from "../dom.js";

/** @typedef {{name: string, current: number | null, versions: number[]}} Processor */

/** @type {import("../app.js").View} */
export function processors(page) {
  const [list, source] = [el("div"), el("div", { className: "stack" })];

  /** @type {(name: string, version: number) => Promise<void>} */
  const open = (name, version) => page.attempt(async () => {
    const [processor] = await page.ask(["PROCESSOR.GET", name, String(version)]);
    show(source, card(`${name}@${version}`, el("pre", {}, processor.source)));
  });

  page.refresh(async () => {
    const rows = (await page.ask(["PROCESSOR.LIST"]))[0].map((/** @type {Processor} */ { name, current, versions }) => {
      const links = new DocumentFragment();
      links.append(...versions.map((version) => link(`@${version}`, () => open(name, version))));
      return [name, current === null ? "none" : `@${current}`, links];
    });
    show(list, table(["Name", "Current", "Versions"], rows, "There are none. PROCESSOR.DEPLOY adds one."));
  });
  return el("div", {}, card("Processors", list), source);
}
