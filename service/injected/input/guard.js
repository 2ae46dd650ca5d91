// The guard sees trusted input before the page does: it confirms what reaches the intended
// element, and stops what would reach another, so that the service can try again.

/**
 * @typedef {"nothing" | "hit" | "missed" | "shifted" | "broken" | "hidden"} Seen
 * @typedef {{id: number, seen: Seen, arrived: number, detail: string}} Verdict
 * @typedef {object} Guard
 * @property {Verdict} verdict
 * @property {(event: Event) => void} see
 * @property {string} witness The type of event that the input must cause.
 * @property {number} witnessed How many of those Chrome had counted before.
 * @property {number} armedAt
 * @property {number} deadline
 * @property {boolean} [isHeld] Whether the mouse button is down.
 * @property {() => void} [end]
 * @property {() => boolean} [isOnTarget] Whether input that the guard did not see went right.
 */

/** Chrome stamps input as it is sent, so anything later is the person's own. */
const GUARD_LIFE_MS = 5000;

const MOUSE_EVENTS = words(`pointerdown mousedown pointerup mouseup click auxclick dblclick
  contextmenu`);
const KEY_EVENTS = words("keydown keypress beforeinput keyup");

/** @type {Guard | null} */
let guard = null;
/**
 * The last one's verdict, which is asked for again if a detach lost the reply.
 * @type {Verdict | undefined}
 */
let lastVerdict;

// Listening from the start puts the guard ahead of the listeners that the page adds later.
function listen() {
  for (const type of [...MOUSE_EVENTS, ...KEY_EVENTS, "pointermove", "dragover", "drop"]) {
    addEventListener(type, onInput, true);
  }
}
listen();

/** @param {Event} event */
function onInput(event) {
  if (!guard || !event.isTrusted) return;
  // `beforeinput` has the time at which the page got to it, not that of its key.
  const isLate = event.type !== "beforeinput" && event.timeStamp > guard.armedAt + GUARD_LIFE_MS;
  if (isLate) return stopGuarding();
  // A busy page gets to the input only after its call's deadline. A service that was held up too
  // still reads the verdict, so the stopped input must not pass for input that the page hid.
  if (guard.verdict.seen === "nothing" && Date.now() > guard.deadline) {
    guard.see = swallow;
    guard.verdict.seen = guard.verdict.arrived ? "broken" : "missed";
    guard.verdict.detail = "the page got to the input too late";
  }
  guard.see(event);
}

/**
 * @param {{id: number, deadline: number}} args
 * @param {string} witness
 * @param {Guard["see"]} see
 * @returns {Guard}
 */
function arm({ id, deadline }, witness, see) {
  stopGuarding();
  // `document.open()` removes every listener.
  listen();
  /** @type {Verdict} */
  const verdict = { id, seen: "nothing", arrived: 0, detail: "" };
  const witnessed = eventCount(witness);
  return (guard = { verdict, see, witness, witnessed, armedAt: performance.now(), deadline });
}

/** Waits on the way to arming. If the call is cancelled meanwhile, the next one keeps its guard. */
async function afterDrawingInTurn() {
  const before = guard;
  await afterDrawing();
  if (guard && guard !== before) waitFor("another action began");
}

function stopGuarding() {
  guard?.end?.();
  guard = null;
}

/** @param {string} type */
function eventCount(type) {
  return performance.eventCounts.get(type) ?? 0;
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * Records a verdict and sends it at once, since the input may open a dialog or leave the page.
 * @param {Seen} seen
 */
function conclude(seen, detail = "") {
  if (guard) report(Object.assign(guard.verdict, { seen, detail }));
}

/** @param {Verdict} verdict */
function report(verdict) {
  tellService(JSON.stringify(verdict));
}

/**
 * Stops events of these types, in a frame that input should only pass through.
 * @param {{id: number, deadline: number}} args
 * @param {Set<string>} types
 */
function fence(args, types) {
  arm(args, "", (event) => types.has(event.type) && swallow(event));
}

COMMANDS.disarm = async (/** @type {{id: number, cutShort?: boolean}} */ { id, cutShort }) => {
  if (lastVerdict?.id === id) return lastVerdict;
  const gone = () => (cutShort ? fail("OUTCOME_UNKNOWN", "the page changed") : waitFor("no guard"));
  const ended = guard?.verdict.id === id ? guard : gone();
  const { verdict } = ended;
  if (cutShort && verdict.seen === "hit" && ended.isHeld) verdict.seen = "shifted";
  else if (cutShort && verdict.seen === "nothing" && verdict.arrived) verdict.seen = "missed";
  else if (verdict.seen === "nothing" && ended.witness) {
    // The input may still be on its way, or a listener from before ours may have hidden it.
    await afterDrawing();
    const dispatched = verdict.arrived || eventCount(ended.witness) > ended.witnessed;
    if (verdict.seen === "nothing" && dispatched) {
      verdict.seen = ended.isOnTarget?.() ? "hit" : "hidden";
    }
  }
  if (guard === ended) stopGuarding();
  return (lastVerdict = verdict);
};
