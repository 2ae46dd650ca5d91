// Guards for the mouse: whether an event is reaching the element that was aimed at.

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {object} AimArgs
 * @property {number} id
 * @property {number} deadline
 * @property {Step[]} steps
 * @property {Point | null} point
 * @property {"click" | "hover" | "dragover" | "drop" | "none"} guard
 * @property {boolean} [pressed] The page has had the press already.
 * @property {number} tries
 */

/**
 * The topmost element at a point. Slotted text counts as the shadow element that shows it.
 * @param {Point} point
 */
function topAt({ x, y }) {
  const el = elementAt(x, y);
  const shadow = el && shadowOf(el);
  return shadow?.elementsFromPoint(x, y).find((inner) => rootOf(inner) === shadow) ?? el;
}

/**
 * Whether the mouse on `node` acts on `el`.
 * @param {Element} el
 * @param {Element | null} node
 */
function reaches(el, node) {
  if (containsDeep(el, node)) return true;
  const control = closestDeep(node, isControl);
  if (control instanceof HTMLLabelElement && control.control === el) return true;
  // An icon that lets the mouse through to its button.
  const passesThrough = styleOf(el).pointerEvents === "none" && !isControl(el);
  return passesThrough && control !== null && control === closestDeep(el, isControl);
}

/** @param {Element} el */
function isControl(el) {
  return el instanceof HTMLLabelElement || CONTROL_ROLES.has(roleOf(el));
}

/**
 * The innermost target of a mouse event, which a closed shadow root hides from the window.
 * @param {MouseEvent} event
 */
function targetOf(event) {
  const [target] = event.composedPath();
  if (!(target instanceof Element)) return null;
  return shadowOf(target) ? topAt({ x: event.clientX, y: event.clientY }) : target;
}

/**
 * What is wrong with the event's target, or an empty string.
 * @param {Element | null} el Null if anything will do.
 * @param {Event} event
 */
function strayTarget(el, event) {
  const target = targetOf(/** @type {MouseEvent} */ (event));
  if (!el || reaches(el, target)) return "";
  return `${target ? describe(target) : "something else"} came under the mouse instead`;
}

/**
 * Returns a test of whether the selector still means an element: a list can give `el` to
 * another row between the aim and the press.
 * @param {Element} el
 * @param {Step[]} steps
 */
function watchMeaning(el, steps) {
  let changed = false;
  const observer = new MutationObserver(() => (changed = true));
  observer.observe(rootOf(el), { subtree: true, childList: true, characterData: true });
  const holds = (/** @type {Element} */ it) => {
    try {
      const untouched = it === el && !(changed || observer.takeRecords().length);
      return untouched || resolveAll(steps).includes(it);
    } catch {
      return false;
    }
  };
  return { holds, end: () => observer.disconnect() };
}

/**
 * What took the place of an element that the page drew anew while it was pressed.
 * @type {Element | null}
 */
let successor = null;

/** @param {Element} el */
function likeness(el) {
  return JSON.stringify([attr(el, "id"), identityOf(el)]);
}

/**
 * @param {Element | null} el
 * @param {AimArgs} args
 */
function guardClick(el, args) {
  const meaning = el && watchMeaning(el, args.steps);
  /** @type {DOMRect | undefined} */
  let pressedAt;
  let presses = 0;
  // This is half of the work of aiming, so it is done while the input is on its way.
  let looked = "";
  void afterMicrotasks().then(() => el && (looked = likeness(el)));

  /** The element under the mouse that the page has drawn in the place of `el`, if there is one. */
  const twinAt = (/** @type {Event} */ event) =>
    el && !safe(el).isConnected
      ? closestDeep(
          targetOf(/** @type {MouseEvent} */ (event)),
          (it) => el !== null && tagOf(it) === tagOf(el) && likeness(it) === looked,
        )
      : null;

  /** @param {Event} event */
  const onPress = (event) => {
    if (presses++) {
      // The first click of a double click may have redrawn the element.
      const stray = el && safe(el).isConnected && strayTarget(el, event);
      if (stray) conclude("broken", `the first click landed, but then ${stray}`);
      return;
    }
    // A page can redraw more often than the service can aim, so trying again would never end.
    el = twinAt(event) ?? el;
    const changed =
      el && (isDisabled(el) || !meaning?.holds(el)) ? "the element kept changing" : "";
    const problem = strayTarget(el, event) || changed;
    pressedAt = el ? safe(el).getBoundingClientRect() : undefined;
    conclude(problem ? "missed" : "hit", problem);
  };

  /** @param {Event} event */
  const onRelease = (event) => {
    if (!el || !pressedAt || presses > 1 || !strayTarget(el, event)) return;
    successor = twinAt(event);
    if (successor) conclude("shifted", "the element kept being redrawn while it was pressed");
    if (!isVisible(el)) return;
    const { x, y } = safe(el).getBoundingClientRect();
    const moved = Math.abs(x - pressedAt.x) + Math.abs(y - pressedAt.y) > 2;
    if (moved) conclude("shifted", "the element kept moving while it was pressed");
  };

  const armed = arm(args, "pointerdown", (event) => {
    if (!MOUSE_EVENTS.has(event.type)) return;
    const { verdict } = armed;
    if (verdict.seen === "nothing" && event.type.endsWith("down")) onPress(event);
    else if (verdict.seen === "hit" && event.type === "pointerdown") onPress(event);
    else if (verdict.seen === "hit" && event.type === "pointerup") onRelease(event);
    armed.isHeld = event.type.endsWith("down");
    const repeated = args.pressed && presses === 1 && event.type.endsWith("down");
    if (verdict.seen !== "hit" || repeated) swallow(event);
  });
  armed.end = meaning?.end;
  armed.isOnTarget = () => !el || matchesCss(el, ":hover");
}

/**
 * Guards input that is one event.
 * @param {string} type
 * @param {Element | null} el
 * @param {AimArgs} args
 */
function guardEvent(type, el, args) {
  const armed = arm(args, "", (event) => {
    if (event.type !== type || armed.verdict.seen === "hit") return;
    const problem = strayTarget(el, event);
    Object.assign(armed.verdict, { seen: problem ? "missed" : "hit", detail: problem });
    report(armed.verdict);
    if (problem) swallow(event);
  });
}

/**
 * Learns whether the page would take a drop, which it says by cancelling `dragover`.
 * @param {Element | null} el
 * @param {AimArgs} args
 */
function guardDragOver(el, args) {
  /** @type {Event | undefined} */
  let over;
  const armed = arm(args, "", (event) => {
    if (event.type !== "dragover") return;
    over = event;
    armed.verdict.seen = "missed";
  });
  armed.end = () => {
    if (over?.defaultPrevented || takesText(el)) armed.verdict.seen = "hit";
  };
}

/** @type {Record<AimArgs["guard"], (el: Element | null, args: AimArgs) => void>} */
const POINTER_GUARDS = {
  click: guardClick,
  hover: (el, args) => guardEvent("pointermove", el, args),
  dragover: guardDragOver,
  drop: (el, args) => guardEvent("drop", el, args),
  none: () => {},
};
