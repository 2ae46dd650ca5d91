// Maps points between a frame's viewport and its parent's, through borders, zoom and transforms.

/**
 * The matrix from the frame's viewport to this one.
 * @param {Element} frame
 */
function frameMatrix(frame) {
  let linear = new DOMMatrix();
  for (let el = /** @type {Element | null} */ (frame); el; el = parentOf(el)) {
    const { rotate, scale, transform } = styleOf(el);
    const own = new DOMMatrix(/^-?[\d.]+deg$/.test(rotate) ? `rotate(${rotate})` : undefined);
    const [across = 1, down = across] = scale === "none" ? [] : scale.split(" ").map(Number);
    const { a, b, c, d } = own.scale(across, down).multiply(new DOMMatrix(transform));
    linear = new DOMMatrix([a, b, c, d, 0, 0]).multiply(linear);
  }
  const { offsetWidth, offsetHeight, clientLeft, clientTop } = /** @type {HTMLElement} */ (frame);
  const style = styleOf(frame);
  const box = frame.getBoundingClientRect();
  // Whatever the transforms and their origins, the middle of the box maps to the middle.
  return new DOMMatrix()
    .translate(box.left + box.width / 2, box.top + box.height / 2)
    .multiply(linear.scale(frame.currentCSSZoom ?? 1))
    .translate(clientLeft + parseFloat(style.paddingLeft), clientTop + parseFloat(style.paddingTop))
    .translate(-offsetWidth / 2, -offsetHeight / 2);
}

/**
 * Where a box of a frame's viewport lies in this one.
 * @param {Element} frame
 * @param {DOMRectInit} box
 */
function outOfFrame(frame, box) {
  const { p1, p2, p3, p4 } = DOMQuad.fromRect(box);
  const matrix = frameMatrix(frame);
  return new DOMQuad(...[p1, p2, p3, p4].map((p) => matrix.transformPoint(p))).getBounds();
}

/**
 * Has the service repeat the command inside `frame`, at the same place on screen.
 * @param {Element} frame
 * @param {Point} point
 * @param {Step[]} steps
 * @returns {never}
 */
function enterFrame(frame, point, steps) {
  const { x, y } = frameMatrix(frame).inverse().transformPoint(point);
  throw new Halt({ frame: hold(frame), rest: steps.length, args: { point: { x, y } } });
}

/**
 * @typedef {{id: number, deadline: number, key: number}} ThroughArgs
 * @param {ThroughArgs} args
 */
function heldFrame({ key }) {
  const frame = held(key);
  return frame && isVisible(frame) ? frame : waitFor("its frame was not visible");
}

/** How far down each scrolled area to put a point, to get it out from under a sticky bar. */
const HEIGHTS = [0.5, 0.9, 0.1];

/**
 * Scrolls the areas around a frame so that a point of it shows.
 * @param {Element} frame
 * @param {() => Point} locate Where the point is now.
 * @param {number} height
 */
function revealPoint(frame, locate, height) {
  for (let area = parentOf(frame); area; area = parentOf(area)) {
    if (!scrolls(area, false) && !scrolls(area, true)) continue;
    const isPage = area === document.scrollingElement;
    const box = isPage
      ? new DOMRect(0, 0, innerWidth, innerHeight)
      : safe(area).getBoundingClientRect();
    const { x, y } = locate();
    const left = x > box.left && x < box.right ? 0 : x - box.left - box.width / 2;
    safe(area).scrollBy({ left, top: y - box.top - box.height * height, behavior: "instant" });
  }
}

COMMANDS.aimThroughFrame = async (
  /** @type {ThroughArgs & {value: Point, guard: AimArgs["guard"]}} */ args,
) => {
  const frame = heldFrame(args);
  const locate = () => frameMatrix(frame).transformPoint(args.value);
  const isOpen = () => (args.guard === "none" ? topAt(locate()) : topAt(locate()) === frame);
  for (const height of HEIGHTS) {
    if (isOpen()) break;
    revealPoint(frame, locate, height);
    // Chrome routes the mouse among frames by what it last drew.
    if (isOpen()) await afterDrawingInTurn();
  }
  const target = topAt(locate()) ?? waitFor("outside the viewport");
  if (!isOpen()) waitFor(`covered by ${describe(coverOf(target, frame))}`);
  if (args.guard !== "none") fence(args, MOUSE_EVENTS);
  return forChrome(locate());
};

COMMANDS.fenceKeys = (/** @type {ThroughArgs} */ args) => {
  if (activeElement() !== held(args.key)) waitFor("its frame did not get the focus");
  fence(args, KEY_EVENTS);
};
