// Says where an element is: under a point, on the tab, and as a selector.

/** Attributes that tend to outlive a redesign, best first. */
const STABLE_ATTRIBUTES = ["data-testid", "name", "aria-label", "href"];

/**
 * The element at a point. If that is a frame, the service is told to go on there.
 * @param {Point} point
 * @param {Step[]} steps
 */
function elementUnder(point, steps) {
  const el =
    topAt(point) ??
    fail("NOT_POSSIBLE", `the point is outside the ${innerWidth}×${innerHeight} viewport`);
  return isFrame(el) ? enterFrame(el, point, steps) : el;
}

/**
 * The smallest box in this viewport around a box in a frame's.
 * @param {{key: number, value: DOMRectInit}} args
 */
COMMANDS.boxThroughFrame = ({ key, value }) => {
  const { x, y, width, height } = outOfFrame(held(key) ?? waitFor("its frame went away"), value);
  return { x, y, width, height };
};

/**
 * CSS that matches `el` alone in this document; its ref where CSS cannot reach it.
 * @param {Element} el
 */
function uniqueSelector(el) {
  const isUnique = (/** @type {string} */ css) => {
    // Most candidates fail without the walk through the page that shadow roots take.
    if ((document.querySelector(css) ?? el) !== el) return false;
    const found = queryCss(document, css);
    return found.length === 1 && found[0] === el;
  };
  let path = "";
  /** @type {Element | null} */
  let each = el;
  for (let depth = 0; each && depth < 30; depth++, each = parentOrHost(each)) {
    const candidates = selectorsFor(each).map((css) => css + path);
    const unique = candidates.find(isUnique);
    if (unique) return unique;
    path = ` > ${candidates[candidates.length - 1]}`;
  }
  return `@${refOf(el)}`;
}

/**
 * Ways to name an element, best first. The last sets it apart from its siblings.
 * @param {Element} el
 */
function selectorsFor(el) {
  const tag = CSS.escape(tagOf(el));
  const id = attr(el, "id");
  const selectors = id ? [`#${CSS.escape(id)}`] : [];
  for (const name of STABLE_ATTRIBUTES) {
    const value = attr(el, name);
    if (value && /^[^\p{C}"\\]{1,100}$/u.test(value)) selectors.push(`${tag}[${name}="${value}"]`);
  }
  const parent = safe(el).parentNode;
  const twins = [...(parent ? safe(parent).children : [])].filter((it) => tagOf(it) === tagOf(el));
  return [...selectors, twins.length > 1 ? `${tag}:nth-of-type(${twins.indexOf(el) + 1})` : tag];
}
