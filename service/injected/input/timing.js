// Waits for the page to react, and no longer than there is reason to.

/** How long a timer that the page set in reaction to a change is given to undo that change. */
const TIMER_REACTION_MS = 60;

/** The same for an animation frame, which comes late on a busy machine. */
const FRAME_REACTION_MS = 3000;

/** Waits until the page has drawn, or for a moment if Chrome is not drawing this frame. */
function afterDrawing(momentMs = 100) {
  return new Promise((resolve) => {
    requestAnimationFrame(() => requestAnimationFrame(() => resolve(null)));
    setTimeout(resolve, momentMs);
  });
}

/** Waits a few turns of microtasks: a command's reply gets out, and no task of the page begins. */
async function afterMicrotasks() {
  for (let turn = 0; turn < 10; turn++) await null;
}

/**
 * The next timer id and animation frame id. Every world counts these together, so they tell
 * whether the page has put anything off since.
 * @returns {[number, number]}
 */
function scheduleMark() {
  const [timer, frame] = [setTimeout(() => {}), requestAnimationFrame(() => {})];
  clearTimeout(timer);
  cancelAnimationFrame(frame);
  return [timer, frame];
}

/**
 * Lets the page react to a change. Frameworks do within a few turns of microtasks; only a page
 * that has asked for a timer or a frame since `mark` is given those too.
 * @param {[number, number]} mark
 */
async function afterReactions(mark) {
  await afterMicrotasks();
  const [timer, frame] = scheduleMark();
  if (timer > mark[0] + 1) await new Promise((resolve) => setTimeout(resolve, TIMER_REACTION_MS));
  if (frame > mark[1] + 1) await afterDrawing(FRAME_REACTION_MS);
}

/**
 * Refuses to act for a command that was held up until its call may have failed.
 * @param {{until: number}} args
 */
function ensureFresh({ until }) {
  if (Date.now() > until) waitFor("the page was too busy");
}
