import { listen } from "../api.js";
import { card, code, el, field, form, note, row, table } from "../dom.js";
import { moment } from "../format.js";
import { report } from "../page.js";

/** @typedef {{time: number, channel: string, text: string}} Message */

const maxShown = 200;
const everything = [["PSUBSCRIBE", "__map__:*", "__timer__:*"], ["SUBSCRIBE", "__member__"]];

/** @type {import("../app.js").View} */
export function events(page) {
  const channel = el("input", { name: "channel", placeholder: "all events; or a channel, or a pattern that ends in *" });
  const [state, feed] = [note(""), table(["Time", "Channel", "Type", "Key or timer", "Details"], [])];
  const body = feed.tBodies[0];
  let listening = new AbortController();
  /** @type {Message[]} */
  let arrived = [];

  // Messages can come faster than they can be drawn, so each frame draws only the newest.
  const draw = () => {
    body.prepend(...arrived.slice(-maxShown).reverse().map((message) => row(describe(message))));
    while (body.rows.length > maxShown) body.lastChild.remove();
    arrived = [];
  };

  const start = async () => {
    listening.abort();
    const own = (listening = new AbortController());
    const commands = channel.value ? [[channel.value.endsWith("*") ? "PSUBSCRIBE" : "SUBSCRIBE", channel.value]] : everything;
    report("");
    await page.attempt(async () => {
      for await (const push of listen(AbortSignal.any([page.signal, own.signal]), ...commands)) {
        if (!push[0].endsWith("message")) {
          state.textContent = "Listening. The newest event is first.";
        } else if (arrived.push({ time: Date.now(), channel: push.at(-2), text: push.at(-1) }) === 1) {
          requestAnimationFrame(draw);
        } else if (arrived.length > 2 * maxShown) {
          arrived = arrived.slice(-maxShown); // a hidden tab has no frames
        }
      }
    });
    if (own === listening) state.textContent = "Stopped.";
  };

  start();
  const controls = form("Listen", start, field("Channel", channel, "wide"));
  controls.append(el("button", { type: "button", onclick: () => listening.abort() }, "Stop"));
  return el("div", {}, card("Events", controls), el("section", {}, state, feed));
}

/** @type {(message: Message) => import("../dom.js").Content[]} */
function describe({ time, channel, text }) {
  if (!/^(__map__:|__timer__:|__member__$)/.test(channel)) return [moment(time), code(channel), "", "", code(text)];
  const { id, time: made, type, key, timer, ...details } = JSON.parse(text);
  return [moment(made), code(channel), type, code(key ?? timer ?? ""), code(JSON.stringify(details))];
}
