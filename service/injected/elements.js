// Lists the elements below a root, with those of shadow trees.

/**
 * The lists of the whole page, which most selectors need. Making one takes five times as long as
 * asking its elements for shadow roots, so they are kept until the page's tree changes.
 * @type {Map<Node, Element[]>}
 */
const pageLists = new Map();
const treeWatcher = new MutationObserver(forgetPageLists);

function forgetPageLists() {
  pageLists.clear();
  treeWatcher.disconnect();
}

/**
 * The elements below `root` in its own tree, in document order.
 * @param {Node} root
 * @returns {readonly Element[]}
 */
function descendantsOf(root) {
  const isPage = root === DOCUMENT || root === DOCUMENT.documentElement || root === DOCUMENT.body;
  if (isPage && treeWatcher.takeRecords().length) forgetPageLists();
  const kept = isPage && pageLists.get(root);
  if (kept) return kept;
  /** @type {Element[]} */
  const list = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
  for (let el; (el = walker.nextNode());) list.push(/** @type {Element} */ (el));
  if (isPage) {
    pageLists.set(root, list);
    treeWatcher.observe(DOCUMENT, { childList: true, subtree: true });
  }
  return list;
}

/**
 * Every element below `root` in document order, with each shadow tree after its host.
 * @param {Element | Document} root
 * @param {(el: Element) => ShadowRoot | null} [shadow] Which shadow roots to enter.
 */
function elementsIn(root, shadow = shadowOf) {
  /** @type {Element[]} */
  const found = [];
  const open = (/** @type {Node} */ tree) => ({ list: descendantsOf(tree), next: 0 });
  const own = root instanceof Element && shadow(root);
  const trees = (own ? [root, own] : [root]).map(open);
  while (trees.length) {
    const tree = trees[trees.length - 1];
    if (tree.next === tree.list.length) {
      trees.pop();
      continue;
    }
    const el = tree.list[tree.next++];
    found.push(el);
    const inner = shadow(el);
    if (inner) trees.push(open(inner));
  }
  return found;
}

/**
 * Of `root` and what is below it, the elements that have a shadow root or one of these tags.
 * @param {Element | Document} root
 * @param {string[]} tags
 */
function hostsIn(root, ...tags) {
  /** @type {Element[]} */
  const found = [];
  elementsIn(root, (el) => {
    const tag = tagOf(el);
    const shadow = shadowOf(el, tag);
    if (shadow || tags.includes(tag)) found.push(el);
    return shadow;
  });
  return found;
}
