// Tells whether an element is still the thing that it was, or has been reused for something else.
// When in doubt it says no: a stale ref costs a snapshot, a wrong one may delete the wrong row.

/**
 * @typedef {object} Identity
 * @property {string} keys What may not change: its address, and the page's own ids for its row.
 * @property {string} label Its own words, if it is a control.
 * @property {string[]} context The first pieces of text in its row, apart from its own.
 */

const KEY_ATTRIBUTES = words("data-id data-key data-row-id data-row-key data-item-id");
const ROWS = "li, tr, article, [role=row], [role=listitem], [role=option], [role=treeitem]";
/** Parts of a page that stay what they are whatever they hold. */
const REGION_ROLES = words(`banner complementary contentinfo grid iframe main menu navigation region
  search table tabpanel tree treegrid`);
/** Elements whose words are no part of what their row is about. */
const WIDGET_TAGS = words("button select textarea");
const MAX_ROW_DISTANCE = 6;
const MAX_PIECES = 12;

/** Words that take turns on one toggle, each mapped to its counterpart. */
const TOGGLE_WORDS = pairs(`pause:play resume:play stop:start hide:show close:open collapse:expand
  disable:enable off:on less:more fewer:more light:dark`);

/**
 * @param {Element} el
 * @param {string} [name]
 * @returns {Identity}
 */
function identityOf(el, role = roleOf(el), name) {
  const href = role === "link" ? attr(el, "href") : null;
  // A link is what it leads to, whatever it says and wherever it stands.
  if (href && !/^(#!?$|javascript:)/.test(href)) return { keys: href, label: "", context: [] };
  if (role === "heading") return { keys: "", label: name ?? nameOf(el, role), context: [] };
  if (REGION_ROLES.has(role)) return { keys: role, label: "", context: [] };
  const row = rowOf(el);
  return {
    keys: `${keysOf(el)};${keysOf(row ?? el)};${attr(el, "name") ?? ""}`,
    label: CONTROL_ROLES.has(role) ? (name ?? nameOf(el, role)) : clickableText(el),
    context: row ? textPieces(row, el) : [],
  };
}

/**
 * The page's own ids for an element.
 * @param {Element} el
 */
function keysOf(el) {
  return attributeNames(el)
    .filter((name) => KEY_ATTRIBUTES.has(name))
    .sort()
    .map((name) => `${name}=${attr(el, name)}`)
    .join();
}

/** @param {Element} el */
function clickableText(el) {
  const clickable = attr(el, "onclick") !== null || styleOf(el).cursor === "pointer";
  return clickable ? textPieces(el).join(" ") : "";
}

/**
 * The list item, table row or repeated block that says what `el` is about.
 * @param {Element} el
 */
function rowOf(el) {
  /** @type {Element | null} */
  let each = el;
  for (let i = 0; each && i < MAX_ROW_DISTANCE; i++, each = parentOf(each)) {
    if (matchesCss(each, ROWS)) return each;
    const repeated = each !== el && !/^t[dh]$/.test(tagOf(each)) && hasTwin(each);
    if (repeated && textPieces(each, el, 1).length) return each;
  }
  return safe(el).closest(ROWS);
}

/** Whether a neighbour is built like an element, or that is all that is left of a list. */
const hasTwin = cachedForNow((/** @type {Element} */ el) => {
  if (/(^|[\s_-])(row|item|card)($|\s)/i.test(attr(el, "class") ?? "")) return true;
  const { previousElementSibling: before, nextElementSibling: after } = safe(el);
  return [before, after].some(
    (other) => other && tagOf(other) === tagOf(el) && shapeOf(other) === shapeOf(el),
  );
});

const shapeOf = cachedForNow((/** @type {Element} */ el) => {
  const { firstElementChild: first, lastElementChild: last } = safe(el);
  return `${attr(el, "class")?.match(/\S+/) ?? ""},${first && tagOf(first)},${last && tagOf(last)}`;
});

/**
 * The first texts in `root`, leaving out `except` and what people type.
 * @param {Element} root
 * @param {Element} [except]
 */
function textPieces(root, except, most = MAX_PIECES) {
  /** @type {string[]} */
  const pieces = [];
  let budget = 10 * MAX_PIECES;
  walk(
    root,
    (el, tag) =>
      el === root ||
      (budget-- > 0 &&
        el !== except &&
        !UNSHOWN_TAGS.has(tag) &&
        !WIDGET_TAGS.has(tag) &&
        attr(el, "contenteditable") === null),
    (node) => {
      const text = normalize(node.data.slice(0, 400));
      if (text) pieces.push(text);
    },
    () => pieces.length === most,
  );
  return pieces;
}

/**
 * @param {Element} el
 * @param {Identity} was
 * @param {Identity} now
 */
function isSameThing(el, was, now) {
  if (was.keys !== now.keys) return false;
  if (was.context.join("\n") !== now.context.join("\n") && !isSameRow(el, was, now)) return false;
  if (was.label === now.label) return true;
  const row = rowOf(el);
  // The rest of its row vouches for it.
  if (row !== el && was.context.length) return true;
  return isSameLabel(el, row, was.label, now.label);
}

/**
 * A row whose text changed is the same if its first distinctive words are still there, so a status
 * or a count may change, but a title may not.
 * @param {Element} el
 * @param {Identity} was
 * @param {Identity} now
 */
function isSameRow(el, was, now) {
  const row = rowOf(el);
  if (!row) return false;
  const others = peersOf(row).map((peer) => textPieces(peer));
  const lost = was.context.filter((piece) => !now.context.includes(piece));
  if (!lost.length) return true;
  if (others.some((pieces) => was.context.every((piece) => pieces.includes(piece)))) return false;
  const worded = was.context.filter((piece) => /\p{L}/u.test(piece));
  const title = worded.find(
    (piece) => lost.includes(piece) || !others.some((pieces) => pieces.includes(piece)),
  );
  return title !== undefined && !lost.includes(title);
}

/**
 * Whether a control whose words changed is a counter or a toggle, rather than another control.
 * @param {Element} el
 * @param {Element | null} row
 * @param {string} was
 * @param {string} now
 */
function isSameLabel(el, row, was, now) {
  const peers = peersOf(row ?? el).map((peer) => textPieces(peer).join(" "));
  if (peers.includes(was)) return false;
  // "Item 3" among other numbered items is no counter.
  if (gist(was) === gist(now)) {
    return (
      was.replace(/\D/g, "") === now.replace(/\D/g, "") || !peers.map(gist).includes(gist(now))
    );
  }
  if (row || peers.length > 2) return false;
  // What was just clicked, or has a state, may say so in any words.
  return matchesCss(el, ":focus, :hover, [aria-pressed], [aria-expanded], [aria-checked]");
}

/**
 * A label without what counters and toggles change.
 * @param {string} label
 */
function gist(label) {
  const all = label.toLowerCase().match(/\p{L}+/gu) ?? [];
  return all
    .map((word) => TOGGLE_WORDS.get(word) ?? word.replace(/^un|(ing|ed|es|e|s)$/g, ""))
    .join();
}

/**
 * The nearest siblings of the same kind.
 * @param {Element} el
 */
function peersOf(el) {
  const peers = [];
  for (const way of /** @type {const} */ (["previousElementSibling", "nextElementSibling"])) {
    let peer = safe(el)[way];
    for (let i = 0; peer && i < 25; i++, peer = safe(peer)[way]) {
      if (tagOf(peer) === tagOf(el)) peers.push(peer);
    }
  }
  return peers;
}
