import { listen, parseJSON, Unreachable, whoseLogin } from "../api.js";
import { card, code, el, field, form, note, row, table, trouble } from "../dom.js";
import { moment } from "../format.js";

/** @typedef {{time: number, channel: string, text: string}} Message */

const maxShown = 200;
const everything = [["PSUBSCRIBE", "__map__:*", "__timer__:*"], ["SUBSCRIBE", "__member__"]];

/** @type {import("../app.js").View} */
export function events(page) {
  const channel = el("input", { name: "channel", value: page.choices.channel ?? "", placeholder: "all events; or a channel, or a pattern that ends in *" });
  const [state, feed] = [note(""), table(["Time", "Channel", "Type", "Key or timer", "Details"], [])];
  const body = feed.tBodies[0];
  const [stop, wanted] = [new AbortController(), channel.value];
  /** @type {Message[]} */
  let arrived = [];

  // Messages can come faster than they can be drawn, so each frame draws only the newest.
  const draw = () => {
    body.prepend(...arrived.slice(-maxShown).reverse().map((message) => row(describe(message))));
    while (body.rows.length > maxShown) body.lastChild.remove();
    arrived = [];
  };

  /** @param {() => void} recovered */
  const follow = async (recovered) => {
    const commands = wanted ? [[wanted.endsWith("*") ? "PSUBSCRIBE" : "SUBSCRIBE", wanted]] : everything;
    const warning = await warningFor(page, wanted);
    for await (const push of listen(AbortSignal.any([page.signal, stop.signal]), ...commands)) {
      if (!push[0].endsWith("message")) {
        recovered();
        state.replaceChildren(warning ? trouble(warning) : "Listening. The newest event is first.");
        continue;
      }
      arrived.push({ time: Date.now(), channel: push.at(-2), text: push.at(-1) });
      if (arrived.length === 1) requestAnimationFrame(draw);
      if (arrived.length > 2 * maxShown) arrived = arrived.slice(-maxShown); // a hidden tab has no frames
    }
  };

  /** @param {() => void} recovered However a subscription ends, the events until the next one are lost. */
  const followOn = async (recovered) => {
    const failure = await follow(recovered).then(() => new Unreachable(), (error) => error);
    if (stop.signal.aborted) return;
    if (state.textContent === "") throw failure;
    state.textContent = "";
    draw();
    body.prepend(row([moment(Date.now()), "", trouble("gap"), "", "The connection was lost. Events from then until the next row are missing."]));
    throw new Unreachable();
  };

  page.attempt(followOn);
  page.refresh(() => whoseLogin(page.signal)); // a server that hangs looks like one with no events
  const controls = form("Listen", () => page.choose({ channel: channel.value }), field("Channel", channel, "wide"));
  controls.append(el("button", { type: "button", onclick: () => stop.abort() }, "Stop"));
  stop.signal.onabort = () => state.replaceChildren("Stopped.");
  return el("div", {}, card("Events", controls), el("section", {}, state, feed));
}

/** @type {(page: import("../page.js").Page, channel: string) => Promise<string>} Anyone can subscribe to a name that is misspelt. */
async function warningFor(page, channel) {
  const [, kind, name] = channel.match(/^__(map|timer)__:(.*)$/s) ?? [];
  if (channel === "" || channel === "__member__" || channel.endsWith("*")) return "";
  if (kind === undefined) return "This is not a channel of events. Only what a client publishes there will show.";
  const all = await page.askIfAllowed(kind === "map" ? ["KEYSET.LIST"] : ["TIMER.LIST", "MATCH", name.replace(/[*?[\\]/g, "\\$&")]);
  const exists = all === null || all.some((each) => each.name === (kind === "map" ? name.split(":")[0] : name));
  return exists ? "" : `No ${kind === "map" ? "keyset" : "timer"} has that name. Nothing will show until one does.`;
}

/** @type {(message: Message) => import("../dom.js").Content[]} */
function describe({ time, channel, text }) {
  if (!/^(__map__:|__timer__:|__member__$)/.test(channel)) return [moment(time), code(channel), "", "", code(text)];
  const { id, time: made, type, key, timer, ...details } = parseJSON(text);
  return [moment(made), code(channel), type, code(key ?? timer ?? ""), code(JSON.stringify(details))];
}
