// What a view needs while it is shown. All of its work ends when the user leaves it.
//
// What the user has chosen is in the address, and each choice makes a new Page. So Back works, and a slow answer cannot land on a later question.

import { ask, LoginError, Unreachable } from "./api.js";
import { el } from "./dom.js";

/** @typedef {import("./api.js").Command} Command */

export const refreshMillis = 1000;
export const patienceMillis = 3000;

export class Page {
  #controller = new AbortController();
  /** @type {Map<() => Promise<void>, string>} by the work that has it, so that one's success hides no other's failure */
  #problems = new Map();
  /** @type {Set<string>} */
  #forbidden = new Set();

  /**
   * @param {boolean} inDefaultTenant whether the login is one of the operators' tenant
   * @param {(error: LoginError) => void} onLoginError
   */
  constructor(inDefaultTenant, onLoginError) {
    this.inDefaultTenant = inDefaultTenant;
    this.onLoginError = onLoginError;
    this.signal = this.#controller.signal;
    const [name, query] = location.hash.slice(1).split("?");
    this.name = name;
    /** @type {Record<string, string>} */
    this.choices = Object.fromEntries(new URLSearchParams(query));
  }

  /** @param {Record<string, string>} choices */
  choose(choices) {
    const hash = `#${this.name}?${new URLSearchParams(choices)}`;
    if (hash === location.hash) window.onhashchange();
    else location.hash = hash;
  }

  /** @type {(...commands: Command[]) => Promise<unknown[]>} */
  ask(...commands) {
    return ask(this.signal, ...commands);
  }

  /**
   * @param {Command} command
   * @returns {Promise<unknown>} its reply, or null if the user may not run it. That is asked once, to spare the ACL log.
   */
  async askIfAllowed(command) {
    try {
      return this.isForbidden(command[0]) ? null : (await this.ask(command))[0];
    } catch (error) {
      if (!error.message.startsWith("NOPERM")) throw error;
      this.#forbidden.add(command[0]);
      return null;
    }
  }

  /** @type {(name: string) => boolean} whether askIfAllowed has been refused that command, for one whose reply may itself be null */
  isForbidden(name) {
    return this.#forbidden.has(name);
  }

  /**
   * Runs work, and shows why if it fails. While the server cannot be reached, it keeps trying.
   * @param {(recovered: () => void) => Promise<void>} work which calls recovered if it goes on for long after it has reached the server
   */
  async attempt(work) {
    while (!this.signal.aborted) {
      try {
        await work(() => this.#report(work, ""));
        return this.#report(work, "");
      } catch (error) {
        if (error.name === "AbortError" || this.signal.aborted) return;
        if (error instanceof LoginError) return this.onLoginError(error);
        if (!(error instanceof Unreachable)) return this.#report(work, error.message);
        this.#report(work, "The server cannot be reached, so what is shown may be out of date. Trying again.");
        await pause();
      }
    }
  }

  /**
   * Runs work now and every second, and warns while its answer is overdue.
   * @param {() => Promise<void>} work
   */
  async refresh(work) {
    const timed = async () => {
      const overdue = setTimeout(() => this.#report(timed, "The server is not answering, so what is shown may be out of date."), patienceMillis);
      await work().finally(() => clearTimeout(overdue));
    };
    while (!this.signal.aborted) {
      await this.attempt(timed);
      await pause();
    }
  }

  /** @type {(work: () => Promise<void>, problem: string) => void} */
  #report(work, problem) {
    if (this.signal.aborted) return;
    this.#problems.set(work, problem);
    report(...new Set(this.#problems.values()));
  }

  leave() {
    this.#controller.abort();
    report();
  }
}

/** @type {() => Promise<void>} */
export const pause = () => new Promise((resolve) => setTimeout(resolve, refreshMillis));

/** @param {...string} problems which replace those that are shown */
export function report(...problems) {
  const [banner, shown] = [document.querySelector("#problem"), el("div", {}, ...problems.filter(Boolean).map((text) => el("p", {}, text)))];
  if (banner.textContent !== shown.textContent) banner.replaceChildren(...shown.childNodes); // or a screen reader would say it again
}
