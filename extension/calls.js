// Relays the service's calls to Chrome: CDP commands, and a short list of `chrome.*` functions.

import { attach, detach } from "./attachments.js";
import { controls } from "./controls.js";
import { contentType, prepareWorlds, removeForeignFrames, undoChanges } from "./frames.js";
import { makeGate, shutGate } from "./gates.js";
import { show } from "./panel.js";
import { convertPicture } from "./pictures.js";
import { targetIds } from "./profile.js";
import { ask, withdraw } from "./questions.js";

/**
 * An id, a target (null for a `chrome.*` function), a method, its parameters, and how it relates
 * to its neighbours: "more" if another reply follows soon, "after" if it must not start before
 * the call before it is answered, "gated" if it needs a `go` from the ungated call before it.
 * @typedef {"alone" | "more" | "after" | "gated"} Order
 * @typedef {[number, {tabId: number, sessionId?: string} | null, string, any, Order]} Call
 * @typedef {import("./outbox.js").Outbox} Outbox
 */

/** @type {Record<string, (...args: any[]) => Promise<unknown>>} */
const FUNCTIONS = {
  attach,
  detach,
  ask,
  withdraw,
  show,
  contentType,
  convertPicture,
  prepareWorlds,
  removeForeignFrames,
  shutGate: async (tabId) => shutGate(tabId),
  targetIds,
  userAgent: async () => navigator.userAgent,
  undoChanges,
  "downloads.download": (options) => chrome.downloads.download(options),
  "downloads.search": (query) => chrome.downloads.search(query),
  "tabs.query": (query) => chrome.tabs.query(query),
  "tabs.create": (properties) => chrome.tabs.create(properties),
  "tabs.update": (tabId, properties) => chrome.tabs.update(tabId, properties),
  "tabs.reload": (tabId) => chrome.tabs.reload(tabId),
  "tabs.remove": (tabId) => chrome.tabs.remove(tabId),
  "tabs.group": (options) => chrome.tabs.group(options),
  "tabGroups.query": (query) => chrome.tabGroups.query(query),
  "tabGroups.update": (groupId, properties) => chrome.tabGroups.update(groupId, properties),
  "windows.create": (properties) => chrome.windows.create(properties),
  "windows.update": (windowId, properties) => chrome.windows.update(windowId, properties),
};

/**
 * How many CDP commands each tab has yet to answer.
 * @type {Map<number | undefined, number>}
 */
const pending = new Map();

/**
 * @param {number} tabId
 * @param {1 | -1} change
 */
function countPending(tabId, change) {
  const count = (pending.get(tabId) ?? 0) + change;
  if (count) pending.set(tabId, count);
  else pending.delete(tabId);
}

/**
 * Whether a reply is to come that would take the tab's waiting events along.
 * @param {number | undefined} tabId
 */
export function expectsReply(tabId) {
  return pending.has(tabId);
}

/**
 * Starts a batch of calls, in order.
 * @param {Call[]} calls
 * @param {Outbox} outbox
 */
export function relay(calls, outbox) {
  let unanswered = calls.length;
  const orderOf = (/** @type {number} */ index) => calls[index]?.[4];
  const isHeld = (/** @type {number} */ index) => ["after", "gated"].includes(orderOf(index));

  /** @type {(index: number, followed: boolean, result?: unknown, error?: string) => void} */
  const answer = (index, followed, result, error) => {
    const [id, target, , params] = calls[index];
    const reply = controls.paused ? { i: id, e: "paused" } : { i: id, r: result, e: error };
    // A function that is about a tab has its id first.
    const tabId = target?.tabId ?? params[0];
    if (--unanswered && followed) outbox.soon(reply, tabId);
    else outbox.now(reply, tabId);
  };

  /** @type {(index: number, go?: object) => void} */
  const start = (index, go) => {
    const [, target, method, params, order] = calls[index];
    let followed = order === "more" || isHeld(index + 1);
    const decide = (/** @type {object | undefined} */ go) => {
      followed = Boolean(go);
      for (let next = index + 1; isHeld(next); next++) {
        if (!go) answer(next, true, undefined, "skipped");
        else if (orderOf(next) === "gated") start(next, go);
      }
    };
    const gate = !go && orderOf(index + 1) === "gated" && makeGate(target?.tabId, decide);
    invoke(target, method, go ? { ...params, ...go } : params, (result, error) => {
      if (gate) gate(result);
      else if (orderOf(index + 1) === "after") start(index + 1);
      // The service may have to repeat a call that failed, before those behind it get far.
      answer(index, followed && error === undefined, result, error);
    });
  };
  calls.forEach((_, index) => (index > 0 && isHeld(index)) || start(index));
}

/**
 * @param {Call[1]} target
 * @param {string} method
 * @param {any} params
 * @param {(result?: unknown, error?: string) => void} done
 */
function invoke(target, method, params, done) {
  /** @param {any} error */
  const failed = (error) => done(undefined, String(error?.message ?? error));
  try {
    if (controls.paused && (target || method !== "show")) {
      done();
    } else if (target) {
      // A callback runs in Chrome's order of replies and events, which a promise need not.
      chrome.debugger.sendCommand(target, method, params, (result) => {
        countPending(target.tabId, -1);
        if (chrome.runtime.lastError) failed(chrome.runtime.lastError);
        else done(result);
      });
      countPending(target.tabId, 1);
    } else if (Object.hasOwn(FUNCTIONS, method)) {
      FUNCTIONS[method](...params).then(done, failed);
    } else {
      failed(`the extension has no function ${method}`);
    }
  } catch (error) {
    failed(error);
  }
}

async function attachedTabs() {
  return (await chrome.debugger.getTargets()).filter((target) => target.attached && target.tabId);
}

/** Detaches from every tab, so that nothing stays paused or altered with nobody to undo it. */
export async function releaseAll() {
  const tabs = await attachedTabs();
  // A page that is stuck must not hold up the detach.
  for (const { tabId = 0 } of tabs) undoChanges(tabId).catch(() => {});
  await Promise.allSettled(tabs.map(({ tabId }) => detach(tabId)));
}
