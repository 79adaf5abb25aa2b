// What a view needs while it is shown. All of its work ends when the user leaves it.

import { ask, LoginError } from "./api.js";

/** @typedef {import("./api.js").Command} Command */

const refreshMillis = 1000;

export class Page {
  #controller = new AbortController();

  /**
   * @param {boolean} inDefaultTenant whether the login is one of the operators' tenant
   * @param {(error: LoginError) => void} onLoginError
   */
  constructor(inDefaultTenant, onLoginError) {
    this.inDefaultTenant = inDefaultTenant;
    this.onLoginError = onLoginError;
    this.signal = this.#controller.signal;
  }

  /** @type {(...commands: Command[]) => Promise<unknown[]>} */
  ask(...commands) {
    return ask(this.signal, ...commands);
  }

  /**
   * Runs work, and shows why if it fails.
   * @param {() => Promise<void>} work
   */
  async attempt(work) {
    try {
      await work();
      report("");
    } catch (error) {
      if (error.name === "AbortError" || this.signal.aborted) return;
      if (error instanceof LoginError) this.onLoginError(error);
      else report(error.message);
    }
  }

  /**
   * Runs work now and every second.
   * @param {() => Promise<void>} work
   */
  async refresh(work) {
    while (!this.signal.aborted) {
      await this.attempt(work);
      await new Promise((resolve) => setTimeout(resolve, refreshMillis));
    }
  }

  leave() {
    this.#controller.abort();
    report("");
  }
}

/** @param {string} problem or "" for none */
export function report(problem) {
  document.querySelector("#problem").textContent = problem;
}
