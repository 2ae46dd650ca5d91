// Gives an element the focus, and guards keys against a field that steals it.

/** The kinds of input that take no text. */
const NOT_TEXT = words("button checkbox file hidden image radio reset submit");

/** Code editors that show their text in one place and take keys in another. */
const PROXY_EDITORS = ".monaco-editor, .ace_editor, .CodeMirror";

/**
 * @param {Element | null} el
 * @returns {el is HTMLInputElement | HTMLTextAreaElement}
 */
function isField(el) {
  return (
    el instanceof HTMLTextAreaElement || (el instanceof HTMLInputElement && !NOT_TEXT.has(el.type))
  );
}

/** @param {Element | null} el */
function takesText(el) {
  if (isField(el)) return true;
  if (!(el instanceof HTMLElement)) return false;
  return safe(el).isContentEditable || Boolean(/** @type {any} */ (safe(el)).editContext);
}

/**
 * What takes the keys for `el`: a label's field, an editable region, or the one field in a wrapper.
 * @param {Element} el
 * @returns {Element}
 */
function keyTarget(el) {
  if (el instanceof HTMLLabelElement && el.control) return el.control;
  if (isField(el)) return el;
  if (takesText(el)) return closestDeep(el, isEditingHost) ?? el;
  const editor = safe(el).closest(PROXY_EDITORS);
  if (!editor && isFocusable(el) && !shadowOf(el)) return el;
  const inside = elementsIn(editor ?? el).filter(
    (each) => takesText(each) && !takesText(parentOf(each)) && safe(each).checkVisibility(),
  );
  if (editor || inside[0]?.closest(PROXY_EDITORS) || (isField(inside[0]) && boxesOf(inside[0]))) {
    return inside[0] ?? el;
  }
  return inside.length === 1 && el !== document.body ? inside[0] : el;
}

/**
 * The boxes of a code that has one per character, from `el` on; null if `el` is not one of them.
 * @param {HTMLInputElement | HTMLTextAreaElement} el
 */
function boxesOf(el) {
  const isBox = (/** @type {HTMLInputElement} */ each) =>
    each.maxLength === 1 || (el.maxLength !== 1 && each.offsetWidth < 2 * each.offsetHeight);
  if (!(el instanceof HTMLInputElement) || !isBox(el)) return null;
  let group = parentOf(el);
  for (let level = 0; group && level < 4; level++, group = parentOf(group)) {
    const boxes = [...safe(group).querySelectorAll("input")].filter(
      (each) => isField(each) && each.offsetWidth && isBox(each),
    );
    const isCode = boxes.length > (el.maxLength === 1 ? 1 : 3) && boxes.includes(el);
    if (isCode && boxes[boxes.length - 1] !== el) return boxes.slice(boxes.indexOf(el));
  }
  return null;
}

/**
 * Waits until `el` can take input, and gives it the focus.
 * @param {Element} el
 * @returns {boolean} Whether it did not have it before.
 */
function takeFocus(el) {
  if (!isVisible(safe(el).closest(PROXY_EDITORS) ?? el)) surfacesOf(el);
  if (isDisabled(el)) waitFor("the element was disabled");
  const had = hasFocus(el);
  const isPage = el === document.body || el === document.documentElement;
  // A frame's active element stays so while another frame has the focus.
  if (!had || !document.hasFocus()) safe(/** @type {HTMLElement} */ (el)).focus();
  if (isPage && !takesText(el)) {
    /** @type {HTMLElement | null} */ (activeElement())?.blur();
    window.focus();
  }
  if (hasFocus(el) || isPage) return !had;
  if (!isFocusable(el) && !takesText(el)) {
    fail("NOT_POSSIBLE", `${describe(el)} cannot take the focus; name a field, a button or a link`);
  }
  const holder = activeElement();
  return waitFor(
    holder && holder !== document.body
      ? `${describe(holder)} kept the focus`
      : "the element did not take the focus, as behind a modal dialog",
  );
}

/** @param {Element} el */
function hasFocus(el) {
  const active = activeElement();
  return active === el || (shadowOf(el) !== null && containsDeep(el, active));
}

/**
 * Whether typing in `from` is meant to move the focus on, as when a field is full.
 * @param {Element} from
 */
function passesFocusOn(from) {
  if (!takesText(from) || !safe(from).isConnected) return true;
  if (!isField(from)) return false;
  const isFull = from.maxLength > 0 && from.value.length >= from.maxLength;
  return isFull || (from.value !== "" && boxesOf(from) !== null);
}

/**
 * @param {Element} first
 * @param {{id: number, deadline: number, keys: number}} args
 */
function guardKeys(first, args) {
  let el = first;
  const counted = args.keys ? "keydown" : "beforeinput";
  let typesText = false;
  const armed = arm(args, counted, (event) => {
    if (!KEY_EVENTS.has(event.type)) return;
    const { verdict } = armed;
    if (verdict.seen === "missed" || verdict.seen === "broken") return swallow(event);
    const active = activeElement() ?? el;
    if (!hasFocus(el) && verdict.arrived && passesFocusOn(el)) el = active;
    const thief = hasFocus(el) || active === el ? "" : `${describe(active)} took the focus`;

    if (event.type === counted && verdict.seen === "nothing") {
      typesText = event instanceof KeyboardEvent && [...event.key].length === 1;
      if (thief) conclude("missed", thief);
      else if (++verdict.arrived >= args.keys) conclude("hit");
      if (thief) swallow(event);
    } else if (event.type === "beforeinput" && thief && typesText) {
      conclude("broken", `${thief} as key ${verdict.arrived} went down; the rest was not typed`);
      swallow(event);
    }
  });
  armed.isOnTarget = () => {
    const active = activeElement() ?? el;
    return hasFocus(el) || args.keys === 1 || !(takesText(active) || isFrame(active));
  };
  armed.end = () => {
    const moved = el !== first || (!hasFocus(el) && passesFocusOn(el));
    if (armed.verdict.seen === "hit" && moved) armed.verdict.detail = "moved";
  };
}

COMMANDS.takeKeys = (
  /** @type {{id: number, deadline: number, steps: Step[], keys: number, typing?: boolean}} */ args,
) => {
  const named = args.steps.length ? resolveOne(args.steps) : null;
  const el = named ? keyTarget(named) : (activeElement() ?? pageRoot());
  if (isFrame(el)) {
    if (named) /** @type {HTMLElement} */ (el).focus();
    throw new Halt({ frame: hold(el), rest: args.steps.length });
  }
  if (named && takeFocus(el) && args.typing && takesText(el)) {
    getSelection()?.modify("move", "forward", "documentboundary");
  }
  if (args.typing && isField(el) && el.readOnly)
    fail("NOT_POSSIBLE", `${describe(el)} is read-only`);
  guardKeys(el, args);
  return { key: hold(el), go: {} };
};

COMMANDS.focus = (/** @type {{steps: Step[], until: number}} */ args) => {
  ensureFresh(args);
  takeFocus(keyTarget(resolveOne(args.steps)));
};
