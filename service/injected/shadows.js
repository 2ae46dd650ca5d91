// Finds shadow roots, closed ones too.

/** The built-in elements that can have a shadow root. */
const SHADOW_HOSTS = words(`article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main
  nav p section span`);

/**
 * The element's shadow root. Closed ones are seen only from the extension's world.
 * @param {Element} el
 * @returns {ShadowRoot | null}
 */
function shadowOf(el, tag = tagOf(el)) {
  const isBuiltIn = SHADOW_HOSTS.has(tag);
  if (!isBuiltIn && !tag.includes("-")) return null;
  const open = openShadowOf(el);
  if (open) return open;
  const had = hadClosedRoot.get(el);
  // Asking is slow, and nameless spans around text are half of many pages, so once does for those.
  if (had === false && tag === "span" && hasChildren(el) && !attr(el, "id")) return null;
  if (had || !unasked || !isBuiltIn) return closedShadowOf(el);
  unasked.push(el);
  return null;
}

/** @type {WeakMap<Element, boolean>} The last answer for each element that was asked. */
const hadClosedRoot = new WeakMap();

const closedShadowOf = cachedForNow((/** @type {Element} */ el) => {
  const shadow = el instanceof HTMLElement && globalThis.chrome?.dom?.openOrClosedShadowRoot(el);
  hadClosedRoot.set(el, Boolean(shadow));
  return shadow || null;
});

/** @type {Element[] | null} Elements that are taken to have no closed root, until they are asked. */
let unasked = null;

/**
 * Reads much of the page as if it had no new closed shadow root, and again if it does. Asking for
 * such roots in a row takes a third of the time that it takes between other calls into Chrome.
 * @template T
 * @param {() => T} read Must change nothing.
 */
function askingAfterwards(read) {
  const hosts = (unasked = /** @type {Element[]} */ ([]));
  let result;
  try {
    result = read();
  } finally {
    unasked = null;
  }
  return hosts.some(closedShadowOf) ? read() : result;
}
