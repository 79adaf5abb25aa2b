// Logs in, and shows the view that the address names.

import { useLogin, whoseLogin } from "./api.js";
import { card, el, field, form, link, note } from "./dom.js";
import { Page, report } from "./page.js";
import { events } from "./views/events.js";
import { hotkeys } from "./views/hotkeys.js";
import { keys } from "./views/keys.js";
import { keysets } from "./views/keysets.js";
import { members } from "./views/members.js";
import { overview } from "./views/overview.js";
import { processors } from "./views/processors.js";
import { slowlog } from "./views/slowlog.js";
import { tenants } from "./views/tenants.js";
import { timers } from "./views/timers.js";

/** @typedef {(page: Page) => HTMLElement} View */

/** @type {Record<string, View>} */
const everyonesViews = { overview, tenants, keys, keysets, processors, timers, events, slowlog, hotkeys };
/** @type {Record<string, View>} */
const operatorsViews = { overview, members, ...everyonesViews };

const [nav, identity, main] = ["nav", "#identity", "main"].map((selector) => document.querySelector(selector));

/** @type {Page | undefined} */
let page;
let inDefaultTenant = false;
let userName = "default";

/** @returns {Page} a new one, in place of the current one, whose work ends */
function turnPage() {
  page?.leave();
  page = new Page(inDefaultTenant, askToLogIn);
  return page;
}

function showView() {
  const views = inDefaultTenant ? operatorsViews : everyonesViews;
  turnPage();
  const current = Object.hasOwn(views, page.name) ? page.name : "overview";
  nav.replaceChildren(...Object.keys(views).map((name) =>
    el("a", { href: `#${name}`, ariaCurrent: name === current }, name[0].toUpperCase() + name.slice(1))));
  main.replaceChildren(views[current](page));
}

/** @param {Error} error */
function askToLogIn(error) {
  turnPage();
  window.onhashchange = null;
  const user = el("input", { name: "user", value: userName, required: true, autocomplete: "username" });
  const password = el("input", { name: "password", type: "password", autocomplete: "current-password" });
  const submit = () => {
    useLogin(user.value, password.value);
    userName = user.value;
    enter();
  };
  const login = form("Log in", submit, field("User", user), field("Password", password), note("A tenant logs in as acme, and its users as acme.alice."));
  login.id = "login";
  nav.replaceChildren();
  identity.replaceChildren();
  main.replaceChildren(card("Log in", login));
  password.focus();
  if (error.message.startsWith("WRONGPASS")) report("The user or the password is wrong.");
}

function enter() {
  turnPage().attempt(async () => {
    const tenant = await whoseLogin(page.signal);
    inDefaultTenant = tenant === "default";
    identity.replaceChildren(el("span", {}, `User: ${userName}`), link("Log out", () => location.reload()));
    window.onhashchange = showView;
    showView();
  });
}

enter();
