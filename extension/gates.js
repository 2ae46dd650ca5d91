// A gate holds calls back until the page script says that they may go, which saves the service a
// round trip. A gate that stays shut costs nothing else: the service then makes the calls itself.

/** An answer that took longer, as behind a flood of events, no longer tells how the page is. */
const FRESH_MS = 1000;

/**
 * The undecided gate of each tab.
 * @type {Map<number | undefined, (result?: any) => void>}
 */
const gates = new Map();

/**
 * Makes a gate, and gives the function that takes the page script's answer.
 * @param {number | undefined} tabId
 * @param {(go?: object) => void} decide Called once. With `go`, the calls start and get its fields.
 */
export function makeGate(tabId, decide) {
  const madeAt = performance.now();
  const gate = (/** @type {any} */ result) => {
    if (gates.get(tabId) !== gate) return;
    gates.delete(tabId);
    const isFresh = performance.now() - madeAt < FRESH_MS;
    decide(isFresh ? JSON.parse(result?.result?.value ?? "{}").ok?.go : undefined);
  };
  shutGate(tabId);
  gates.set(tabId, gate);
  return gate;
}

/** @param {number | undefined} tabId */
export function shutGate(tabId) {
  gates.get(tabId)?.();
}
