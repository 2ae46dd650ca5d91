// Moves through the DOM as it is rendered: into shadow roots and slots.

/** @param {Element} el */
function isFrame(el) {
  return el instanceof HTMLIFrameElement || el instanceof HTMLFrameElement;
}

/**
 * The document or shadow root that `node` is in.
 * @param {Node} node
 */
function rootOf(node) {
  const root = rootNodeOf(node);
  return root !== DOCUMENT && root instanceof ShadowRoot ? root : DOCUMENT;
}

/**
 * The parent in the flat tree: a slotted node's slot, a shadow root's host.
 * @param {Node} node
 * @returns {Element | null}
 */
function parentOf(node) {
  if (node instanceof ShadowRoot) return node.host;
  const parent = safe(node).parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const shadow = shadowOf(parent);
  if (!shadow) return parent;
  if (shadow.mode === "open") return safe(/** @type {Element} */ (node)).assignedSlot ?? parent;
  const slots = [...shadow.querySelectorAll("slot")];
  return slots.find((slot) => slot.assignedNodes().includes(node)) ?? parent;
}

/**
 * The children in the flat tree.
 * @param {Element} el
 * @returns {Node[]}
 */
function childrenOf(el, tag = tagOf(el)) {
  const children = tag === "slot" && el instanceof HTMLSlotElement ? el.assignedNodes() : [];
  if (children.length) return children;
  let child = firstChildOf(shadowOf(el, tag) ?? el);
  for (; child; child = nextSiblingOf(child)) children.push(child);
  return children;
}

/**
 * The nearest of `node` and its flat-tree ancestors that passes `test`.
 * @param {Node | null} node
 * @param {(el: Element) => unknown} test
 * @returns {Element | null}
 */
function closestDeep(node, test) {
  let el = node instanceof Element ? node : node && parentOf(node);
  while (el && !test(el)) el = parentOf(el);
  return el;
}

/**
 * Whether `node` is `ancestor` or is rendered inside it.
 * @param {Element} ancestor
 * @param {Node | null} node
 */
function containsDeep(ancestor, node) {
  return safe(ancestor).contains(node) || closestDeep(node, (el) => el === ancestor) !== null;
}

/**
 * Visits `root` and what it renders, depth first, without recursion. `enter` returns false to skip
 * what is inside an element, or a function to be called after that.
 * @param {Element} root
 * @param {(el: Element, tag: string) => boolean | (() => void)} enter
 * @param {(text: Text) => void} onText
 * @param {() => boolean} [isDone] Asked after each text.
 */
function walk(root, enter, onText, isDone) {
  /** @type {{nodes: Node[] | null, next: Node | null | undefined, after: true | (() => void)}[]} */
  const above = [];
  /** @type {Node[] | null} The nodes left, last first, where they are not siblings. */
  let nodes = [];
  /** @type {Node | null | undefined} */
  let node = root;
  for (;;) {
    if (!node) {
      const level = above.pop();
      if (!level) return;
      if (level.after !== true) level.after();
      ({ nodes, next: node } = level);
      continue;
    }
    const el = /** @type {Element} */ (node);
    const type = nodeTypeOf(node);
    if (type === TEXT_NODE) {
      onText(/** @type {Text} */ (node));
      if (isDone?.()) return;
    }
    node = nodes ? nodes.pop() : nextSiblingOf(node);
    if (type !== ELEMENT_NODE) continue;
    const tag = tagOf(el);
    const after = enter(el, tag);
    if (!after) continue;
    above.push({ nodes, next: node, after });
    nodes = tag === "slot" ? childrenOf(el, tag).reverse() : null;
    node = nodes ? nodes.pop() : firstChildOf(shadowOf(el, tag) ?? el);
  }
}

/**
 * Follows `pick` from the document down through shadow roots.
 * @param {(root: Document | ShadowRoot) => Element | null} pick
 */
function innermost(pick) {
  let el = pick(document);
  for (let shadow; el && (shadow = shadowOf(el));) {
    const inner = pick(shadow);
    if (!inner || rootOf(inner) !== shadow) break;
    el = inner;
  }
  return el;
}

/**
 * The element at a point of this frame's viewport.
 * @param {number} x
 * @param {number} y
 */
function elementAt(x, y) {
  return innermost((root) => root.elementFromPoint(x, y));
}

/** The element that has the keyboard focus. */
function activeElement() {
  return innermost((root) => root.activeElement);
}

/** The element that stands for the whole page. */
function pageRoot() {
  return document.body ?? document.documentElement ?? waitFor("the page is still empty");
}
