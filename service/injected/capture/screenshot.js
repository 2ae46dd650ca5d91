// Readies a page for a picture: brings an element into view, and draws refs.

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

const LABEL_COLOR = "#d6006e";

/**
 * The ancestors that cut the element off at their edges, innermost first.
 * @param {Element} el
 */
function clippersOf(el) {
  const clippers = [];
  let { position } = styleOf(el);
  for (let above = parentOf(el); above && position !== "fixed"; above = parentOf(above)) {
    const style = styleOf(above);
    if (position === "absolute" && style.position === "static") continue;
    position = style.position;
    // The root's overflow belongs to the viewport, and so does the body's if the root has none.
    const root = document.documentElement;
    if (above === root || (above === document.body && styleOf(root).overflow === "visible")) break;
    if (style.overflow !== "visible" && safe(above).clientHeight) clippers.push(above);
  }
  return clippers;
}

/**
 * How far to scroll for a span to be in view: not at all if it is, or else to the middle.
 * @param {number} start From the start of the view.
 * @param {number} size
 * @param {number} room
 */
function shortfall(start, size, room) {
  return start >= 0 && start + size <= room ? 0 : start - Math.max(0, room - size) / 2;
}

/**
 * @param {string} change
 * @param {Element} scroller
 * @param {Box} view
 * @param {Box} box
 */
function scrollToShow(change, scroller, view, box) {
  const left = shortfall(box.x - view.x, box.width, view.width);
  const top = shortfall(box.y - view.y, box.height, view.height);
  if (!left && !top) return false;
  const area = safe(scroller);
  const before = { left: area.scrollLeft, top: area.scrollTop };
  onUndo(change, () => area.scrollTo({ ...before, behavior: "instant" }));
  area.scrollBy({ left, top, behavior: "instant" });
  return true;
}

/**
 * @param {Box} a
 * @param {Box} b
 * @returns {Box}
 */
function overlap(a, b) {
  const [x, y] = [Math.max(a.x, b.x), Math.max(a.y, b.y)];
  const width = Math.min(a.x + a.width, b.x + b.width) - x;
  return { x, y, width, height: Math.min(a.y + a.height, b.y + b.height) - y };
}

/**
 * Scrolls a part of `el` into this frame's view, and returns as much of it as can be drawn.
 * `scrollIntoView` would also move the frames above, unseen and so for good.
 * @param {string} change
 * @param {Element} el
 * @param {() => Box} measure
 */
async function showPart(change, el, measure) {
  const clippers = clippersOf(el);
  const boxOf = (/** @type {Element} */ each) => safe(each).getBoundingClientRect();
  const within = (/** @type {Element[]} */ some) => some.map(boxOf).reduce(overlap, measure());
  const scrolled = clippers.map((clipper, index) =>
    scrollToShow(change, clipper, boxOf(clipper), within(clippers.slice(0, index))),
  );
  const view = new DOMRect(0, 0, visualViewport?.width, visualViewport?.height);
  const page = document.scrollingElement ?? document.documentElement;
  if (scrollToShow(change, page, view, within(clippers)) || scrolled.includes(true)) {
    await afterDrawing();
  }
  const { x, y, width, height } =
    window === top ? within(clippers) : overlap(within(clippers), view);
  if (width <= 0 || height <= 0) waitFor("the element was cut off by what surrounds it");
  return { x, y, width, height };
}

COMMANDS.showElement = (/** @type {{steps: Step[], change: string}} */ { steps, change }) => {
  const el = resolveOne(steps);
  if (!isVisible(el)) waitFor("the element was not visible");
  return showPart(change, el, () => {
    const box = safe(el).getBoundingClientRect();
    return hasArea(box) ? box : textBox(el);
  });
};

COMMANDS.showThroughFrame = (/** @type {ThroughArgs & {value: Box, change: string}} */ args) => {
  const frame = heldFrame(args);
  return showPart(args.change, frame, () => outOfFrame(frame, args.value));
};

/** The part of a frame, or of an area in it, that is not cut off. Nothing is scrolled. */
COMMANDS.placeThroughFrame = (
  /** @type {ThroughArgs & {value?: {area: Box, isForeign: boolean}}} */ args,
) => {
  const frame = /** @type {HTMLIFrameElement} */ (heldFrame(args));
  const whole = new DOMRect(0, 0, frame.clientWidth, frame.clientHeight);
  const area = clippersOf(frame)
    .map((clipper) => /** @type {Box} */ (safe(clipper).getBoundingClientRect()))
    .reduce(
      overlap,
      overlap(outOfFrame(frame, whole), outOfFrame(frame, args.value?.area ?? whole)),
    );
  if (area.width <= 1 || area.height <= 1) waitFor("the frame was cut off");
  return { area, isForeign: args.value?.isForeign || !frame.contentDocument };
};

COMMANDS.scrollForBand = (
  /** @type {{change: string, top: number, patience: number}} */ { change, top, patience },
) => {
  const before = scrollY;
  addEventListener("scroll", swallow, true);
  onUndo(change, () => {
    scrollTo({ top: before, behavior: "instant" });
    removeEventListener("scroll", swallow, true);
  });
  scrollTo({ top, behavior: "instant" });
  return afterDrawing(patience);
};

// To draw beyond the viewport, Chrome shrinks it to a pixel for a moment, and takes the scrollbars
// away for good. Taking them away first keeps measurements true, and giving them back works.
COMMANDS.braceForCapture = (/** @type {{change: string}} */ { change }) => {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(
    "* { scrollbar-width: none !important } :root { scroll-snap-type: none !important }",
  );
  const roots = [document, ...shadowRoots()];
  for (const root of roots) root.adoptedStyleSheets.push(sheet);
  addEventListener("resize", swallow, true);
  onUndo(change, () => {
    removeEventListener("resize", swallow, true);
    for (const root of roots) {
      root.adoptedStyleSheets = root.adoptedStyleSheets.filter((each) => each !== sheet);
    }
  });
};

function shadowRoots() {
  return hostsIn(document).flatMap((el) => shadowOf(el) ?? []);
}

/** How many frames a capture takes. It may take one more if the page comes to rest between them. */
const CAPTURE_FRAMES = 3;

/** Keeps frames coming, and gives the density of pixels. */
COMMANDS.beginCapture = () => {
  /** @type {(left: number) => unknown} */
  const keepDrawing = (left) => left && requestAnimationFrame(() => keepDrawing(left - 1));
  keepDrawing(CAPTURE_FRAMES);
  return { ratio: devicePixelRatio, pinch: visualViewport?.scale ?? 1 };
};

/** The style of a layer that covers the whole page. */
function overPage() {
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  return `position: absolute; width: ${scrollWidth}px; height: ${scrollHeight}px`;
}

// The veil is too faint to change a pixel. Chrome draws only if it covers what is being captured,
// which may be far from the viewport.
COMMANDS.repaint = (/** @type {{change: string}} */ { change }) =>
  void drawLayer(change, `${overPage()}; background: rgb(0 0 0 / .001)`);

COMMANDS.drawn = () => afterDrawing();

// A frame in another process can get animation frames before it has heard that it is in view, and
// then draws nothing in them.
COMMANDS.drawnInView = async (
  /** @type {{change: string, patience: number}} */ { change, patience },
) => {
  await new Promise((resolve) => {
    const watcher = new IntersectionObserver((entries) => {
      if (entries.some((entry) => entry.isIntersecting)) resolve(null);
    });
    watcher.observe(drawLayer(change, "position: fixed; width: 100%; height: 100%"));
    onUndo(change, () => watcher.disconnect());
    setTimeout(resolve, patience);
  });
  await afterDrawing(patience);
  await afterDrawing(patience);
};

/** @param {{change: string, beyondView: boolean}} args */
COMMANDS.drawRefs = ({ change, beyondView }) => {
  const { items } = Outline.of(pageRoot());
  const marks = items.filter(isOperable).flatMap(({ el, role }) => {
    const surface = (beyondView || isInView(el)) && [el, ...labelsOf(el)].find(isVisible);
    if (!surface) return [];
    const isCovered = boxesInView(surface).length && typeof openPoint(el, [surface]) === "string";
    return isCovered ? [] : [{ ref: refOf(el, role), box: safe(surface).getBoundingClientRect() }];
  });
  if (!marks.length) return;
  const layer = drawLayer(change, overPage());
  const origin = layer.getBoundingClientRect();
  for (const { ref, box } of marks) {
    const [x, y] = [box.x - origin.x, box.y - origin.y];
    const place = `position: absolute; left: ${x}px; top: ${y}px`;
    const edge = `outline: 2px solid ${LABEL_COLOR}; outline-offset: -1px`;
    drawBox(layer, `${place}; width: ${box.width}px; height: ${box.height}px; ${edge}`);
    const lift = `margin-top: ${box.y < 14 && box.y >= 0 ? 0 : -12}px`;
    drawBox(
      layer,
      `${place}; ${lift}; padding: 0 2px; color: #fff; background: ${LABEL_COLOR}`,
      ref,
    );
  }
};
