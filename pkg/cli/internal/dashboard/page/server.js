// All that the page asks of the dashboard's server.

/** @import {Problem} from "./types" */

/** @type {Problem} */
const lost = { kind: "unreachable", message: "The connection to the dashboard is lost. Is kubectl argo rollouts dashboard still running?" };

// The server sends something at least every five seconds.
const longestSilence = 15000;
const retryDelay = 1000;

/** A view that the server keeps up to date. @template T */
export class Feed {
  /** The last that was received. @type {T | undefined} */
  view;
  /** Why that may be out of date. @type {Problem | undefined} */
  problem;
  /** When it was last known to be current. */
  confirmedAt = 0;
  /** @type {EventSource | undefined} */
  #source;
  #timer = 0;
  #changed;

  /** @param {string} path @param {() => void} changed */
  constructor(path, changed) {
    this.path = path;
    this.#changed = changed;
  }

  open() {
    this.close();
    this.#source = new EventSource(this.path);
    this.#expectWord();
    this.#source.addEventListener("view", (event) => {
      this.view = JSON.parse(event.data);
      this.problem = undefined;
      this.#expectWord();
      this.confirmedAt = Date.now();
      this.#changed();
    });
    this.#source.addEventListener("problem", (event) => {
      this.problem = JSON.parse(event.data);
      if (this.problem?.kind !== "unreachable") this.view = undefined;
      this.#expectWord();
      this.#changed();
    });
    this.#source.addEventListener("unchanged", () => {
      if (!this.problem) this.confirmedAt = Date.now();
      this.#expectWord();
    });
    this.#source.addEventListener("error", () => this.#retry());
  }

  close() {
    clearTimeout(this.#timer);
    this.#source?.close();
  }

  // A connection can die without an error, as it does when a laptop sleeps.
  #expectWord() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#retry(), longestSilence);
  }

  // An EventSource would retry by itself, but not after a proxy has answered with an error.
  #retry() {
    this.close();
    this.problem = lost;
    this.#timer = setTimeout(() => this.open(), retryDelay);
    this.#changed();
  }
}

/**
 * @template T
 * @param {string} path @param {object} body
 * @returns {Promise<{answer?: T, problem?: Problem}>}
 */
export async function post(path, body) {
  try {
    const response = await fetch(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
    return response.ok ? { answer: await response.json() } : { problem: await response.json() };
  } catch {
    return { problem: lost };
  }
}
