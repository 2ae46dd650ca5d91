// Finds a point at which the mouse reaches an element, scrolling to it if need be.

/** Where to try within a box, as fractions of its size: the middle first. */
const SPREAD = [0.5, 0.25, 0.75, 0.04, 0.96];

/** A sticky bar that covers the element in one of these positions does not in another. */
const ALIGNMENTS = /** @type {const} */ (["center", "end", "start"]);

/** A covered element is scrolled about only at every so many tries, to keep the page still. */
const TRIES_PER_SCROLL = 10;

/**
 * The parts of the element's boxes that lie in the viewport. A wrapped link has several.
 * @param {Element} el
 */
function boxesInView(el) {
  let boxes = [...safe(el).getClientRects()].filter(hasArea);
  if (!boxes.length) {
    const range = new Range();
    range.selectNodeContents(el);
    boxes = [...range.getClientRects()];
  }
  const view = visualViewport ?? { offsetLeft: 0, offsetTop: 0, width: 0, height: 0 };
  return boxes
    .slice(0, 8)
    .map((box) => {
      const left = Math.max(box.left, view.offsetLeft);
      const top = Math.max(box.top, view.offsetTop);
      const right = Math.min(box.right, view.offsetLeft + view.width);
      const bottom = Math.min(box.bottom, view.offsetTop + view.height);
      return new DOMRect(left, top, right - left, bottom - top);
    })
    .filter(hasArea);
}

/**
 * A point that reaches `el` on one of `surfaces`, or else what is in the way.
 * @param {Element} el
 * @param {Element[]} surfaces
 * @returns {Point | string}
 */
function openPoint(el, surfaces) {
  /** @type {Point | undefined} */
  let onInnerControl;
  let obstacle = "";
  for (const box of surfaces.flatMap(boxesInView)) {
    for (const down of SPREAD) {
      for (const across of SPREAD) {
        const point = { x: box.left + box.width * across, y: box.top + box.height * down };
        const top = topAt(point);
        if (!reaches(el, top)) obstacle ||= top ? `covered by ${describe(coverOf(top, el))}` : "";
        else if (isInnerControl(el, top)) onInnerControl ??= point;
        else return point;
      }
    }
  }
  return onInnerControl ?? (obstacle || "outside the viewport");
}

/**
 * The outermost element over `el` that `top` is part of, which names an overlay best.
 * @param {Element} top
 * @param {Element} el
 */
function coverOf(top, el) {
  const floats = (/** @type {Element} */ each) =>
    /fixed|sticky/.test(styleOf(each).position) && !containsDeep(each, el);
  return closestDeep(top, floats) ?? top;
}

/**
 * Whether `node` is in a control with a job of its own, such as a card's Delete button, rather
 * than one that `el` merely wraps.
 * @param {Element} el
 * @param {Element | null} node
 */
function isInnerControl(el, node) {
  const inner = closestDeep(node, (each) => each === el || isControl(each));
  if (!inner || inner === el || !containsDeep(el, inner)) return false;
  if (el instanceof HTMLLabelElement && el.control === inner) return false;
  return normalize(safe(inner).textContent) !== normalize(safe(el).textContent);
}

/**
 * What to put the mouse on: the element or, for a field hidden behind a styled label, that label.
 * @param {Element} el
 */
function surfacesOf(el) {
  const labels = el instanceof HTMLInputElement ? [...(el.labels ?? [])] : [];
  const surfaces = [el, ...labels].filter(isVisible);
  return surfaces.length ? surfaces : waitFor("the element was not visible");
}

/**
 * @param {Element} el
 * @param {ScrollLogicalPosition} block
 */
function bringIntoView(el, block = "center") {
  const inline = block === "center" ? "nearest" : "center";
  const box = safe(el).getClientRects().length ? el : (safe(el).firstElementChild ?? parentOf(el));
  if (box) safe(box).scrollIntoView({ block, inline, behavior: "instant" });
}

/**
 * @param {Element} el
 * @param {AimArgs} args
 * @returns {Promise<Point>}
 */
async function pointOn(el, { tries }) {
  const surfaces = surfacesOf(el);
  const scrolled = surfaces[surfaces.length - 1];
  let found = openPoint(el, surfaces);
  if (typeof found !== "string") return found;
  if (tries % TRIES_PER_SCROLL && found.startsWith("covered")) waitFor(found);

  for (const block of ALIGNMENTS) {
    bringIntoView(scrolled, block);
    found = openPoint(el, surfaces);
    if (typeof found === "string") continue;
    // Chrome routes the mouse among frames by what it last drew.
    if (window.length || window !== top) await afterDrawingInTurn();
    return found;
  }
  bringIntoView(scrolled);
  return waitFor(found);
}

/**
 * Where the middle of an element is, whatever covers it, as the thing being dragged may.
 * @param {Element} el
 * @returns {Point}
 */
function middleOf(el) {
  const surface = surfacesOf(el)[0];
  if (!boxesInView(surface).length) bringIntoView(surface);
  const box = boxesInView(surface)[0] ?? waitFor("outside the viewport");
  return { x: box.left + box.width / 2, y: box.top + box.height / 2 };
}

COMMANDS.aim = async (/** @type {AimArgs} */ args) => {
  const redrawn = args.pressed && successor?.isConnected ? successor : null;
  successor = null;
  const named = args.point ? null : (redrawn ?? resolveOne(args.steps));
  if (named && args.guard === "click" && isDisabled(named)) waitFor("the element was disabled");
  if (named instanceof HTMLOptionElement && !isVisible(named)) {
    fail("NOT_POSSIBLE", "an option of a closed select cannot be pointed at; use select_option");
  }
  const point = !named
    ? /** @type {Point} */ (args.point)
    : args.guard === "none"
      ? middleOf(named)
      : await pointOn(named, args);
  const target = topAt(point);
  if (!target)
    fail("NOT_POSSIBLE", `the point is outside the ${innerWidth}×${innerHeight} viewport`);
  if (isFrame(target)) enterFrame(target, point, args.steps);

  POINTER_GUARDS[args.guard](named, args);
  return { key: hold(named ?? target), go: forChrome(point) };
};

/**
 * Chrome counts from the part of the top page that is on screen, which a pinch can move.
 * @param {Point} point
 */
function forChrome({ x, y }) {
  const view = window === top ? visualViewport : null;
  return { x: x - (view?.offsetLeft ?? 0), y: y - (view?.offsetTop ?? 0) };
}
