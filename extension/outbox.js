// Batches messages to the service. Within a tab they keep Chrome's order, and a reply never
// waits behind another tab's events.

const BATCH_MS = 8;
const BATCH_EVENTS = 200;
/** This many events in each BATCH_MS are a flood, which goes in full batches since each is costly. */
const FLOOD_EVENTS = 24;

/**
 * A reply has `i` and one of `r` and `e`. A CDP event has `t`, `m` and `p`, and `s` if it is
 * from a child session. News of the browser has `m` and `p` alone.
 * @typedef {{i?: number, r?: unknown, e?: string, t?: number, s?: string, m?: string, p?: unknown}} Message
 */

export class Outbox {
  /** @type {chrome.runtime.Port | undefined} */
  #port;
  /** What happened while the greeting was being made. @type {Message[] | undefined} */
  #early = [];
  /** @type {Map<number | undefined, {messages: Message[], ticks: number}>} */
  #waiting = new Map();
  #timer = 0;

  /** @param {chrome.runtime.Port} port */
  constructor(port) {
    this.#port = port;
  }

  /** @param {object} hello Goes before everything else. */
  start(hello) {
    this.#port?.postMessage(hello);
    const early = this.#early ?? [];
    this.#early = undefined;
    this.#post(early);
  }

  close() {
    this.#port = undefined;
  }

  /** @param {Message} message A CDP event, which may wait a moment for company. */
  event(message) {
    let queue = this.#waiting.get(message.t);
    if (!queue) this.#waiting.set(message.t, (queue = { messages: [], ticks: 0 }));
    if (queue.messages.push(message) >= BATCH_EVENTS) this.#post(this.#take(message.t));
    this.#startTimer();
  }

  #startTimer() {
    this.#timer ||= setTimeout(() => {
      this.#timer = 0;
      for (const [tabId, queue] of this.#waiting) {
        if (queue.messages.length >= FLOOD_EVENTS * ++queue.ticks) this.#startTimer();
        else this.#post(this.#take(tabId));
      }
    }, BATCH_MS);
  }

  /**
   * Sends a message at once, after the waiting events of its tab.
   * @param {Message} message
   * @param {number} [tabId]
   */
  now(message, tabId) {
    this.#post([...this.#take(tabId), message]);
  }

  /**
   * Keeps a reply until the next `now` for its tab, or for a moment at most.
   * @param {Message} message
   * @param {number} [tabId]
   */
  soon(message, tabId) {
    this.event({ ...message, t: tabId });
  }

  /** @param {number | undefined} tabId */
  #take(tabId) {
    const queue = this.#waiting.get(tabId);
    this.#waiting.delete(tabId);
    // Left running, the timer would cut the next action's replies in two.
    if (this.#timer && !this.#waiting.size) {
      clearTimeout(this.#timer);
      this.#timer = 0;
    }
    return queue?.messages ?? [];
  }

  /** @param {Message[]} messages */
  #post(messages) {
    if (this.#early) return void this.#early.push(...messages);
    if (messages.length === 0) return;
    try {
      this.#port?.postMessage(messages);
    } catch {
      // Chrome refuses a message over 64 MiB.
      if (messages.length > 1) for (const message of messages) this.#post([message]);
      else this.#port?.postMessage([{ ...messages[0], r: undefined, p: {}, e: "too large" }]);
    }
  }
}
