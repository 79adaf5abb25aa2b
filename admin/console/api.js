// Sends commands to the server. The login lives only in this module, so a reload forgets it.

/** @typedef {string[]} Command */
/** @typedef {{reply?: unknown, error?: string}} Line */

/** The server wants a login, or another one. */
export class LoginError extends Error {}

/** The server is down, or the way to it. */
export class Unreachable extends Error {}

/** @type {Record<string, string>} */
let headers = {};

/**
 * @param {string} user
 * @param {string} password
 */
export function useLogin(user, password) {
  const bytes = new TextEncoder().encode(`${user}:${password}`);
  headers = { Authorization: `Basic ${btoa(String.fromCharCode(...bytes))}` };
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<string>} the tenant that the login leads to
 */
export async function whoseLogin(signal) {
  return (await post("api/tenant", signal)).text();
}

/**
 * Runs commands on one connection, and fails if any of them does.
 * @param {AbortSignal} signal
 * @param {...Command} commands
 * @returns {Promise<unknown[]>}
 */
export function ask(signal, ...commands) {
  return Array.fromAsync(replies("api/ask", signal, commands));
}

/**
 * Subscribes, and yields every confirmation and message.
 * @param {AbortSignal} signal
 * @param {...Command} commands
 * @returns {AsyncGenerator<string[]>}
 */
export function listen(signal, ...commands) {
  return replies("api/listen", signal, commands);
}

/**
 * @param {Error} error of the network's, which the browser gives as a TypeError
 * @returns {never}
 */
function lost(error) {
  throw error instanceof TypeError ? new Unreachable() : error;
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {string} [body]
 * @returns {Promise<Response>}
 */
async function post(path, signal, body) {
  const response = await fetch(path, { method: "POST", headers, credentials: "omit", body, signal }).catch(lost);
  if (response.ok) return response;
  throw new (response.status === 401 ? LoginError : Error)((await response.text()).trim());
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {Command[]} commands
 * @returns {AsyncGenerator<unknown>}
 */
async function* replies(path, signal, commands) {
  const response = await post(path, signal, JSON.stringify(commands));
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const read = () => reader.read().catch(lost);
  try {
    let partial = "";
    for (let chunk = await read(); !chunk.done; chunk = await read()) {
      const lines = chunk.value.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop();
      for (const /** @type {Line} */ line of lines.map(parseJSON)) {
        if (line.error !== undefined) throw new Error(line.error);
        yield line.reply;
      }
    }
  } finally {
    await reader.cancel().catch(() => {}); // read has told of any failure
  }
}

/** @type {(text: string) => unknown} A whole number that a double cannot hold keeps its digits, as a string. */
export const parseJSON = (text) =>
  JSON.parse(text, (_, value, context) => (Number.isInteger(value) && !Number.isSafeInteger(value) ? context?.source ?? value : value));

/** @type {<T>(items: T[]) => T[][]} For a reply in which names and values alternate. */
export const pairs = (items) => items.flatMap((item, i) => (i % 2 ? [] : [[item, items[i + 1]]]));

/**
 * @param {string} text the reply to INFO
 * @returns {Record<string, string>}
 */
export function parseInfo(text) {
  return Object.fromEntries([...text.matchAll(/^([^#:\r\n]+):(.*)$/gm)].map(([, name, value]) => [name, value]));
}
