// Finds elements by what a person sees of them: text, label, placeholder and role.

/** @typedef {{value: string, exact?: boolean}} Wording */

/** Elements that sit within a line, so that no space is implied around them. */
const INLINE_TAGS = words(`a abbr b bdi bdo cite code data del dfn em font i ins kbd mark q s samp
  slot small span strong sub sup time tspan u var wbr`);

/**
 * The first group that has a visible element, or else the first that has any.
 * @param {Element[][]} groups
 */
function bestGroup(...groups) {
  const filled = groups.filter((group) => group.length);
  return (filled.length > 1 && filled.find((group) => group.some(isVisible))) || (filled[0] ?? []);
}

/**
 * @param {string} text
 * @param {Wording} wording
 */
function comparable(text, { exact }) {
  return exact ? normalize(text) : normalize(text).toLowerCase();
}

/**
 * The elements with a text that is the wording or, failing that and unless exact, contains it.
 * @param {Element[]} elements
 * @param {Wording} wording
 * @param {(el: Element) => string[]} textsOf
 */
function matchWording(elements, wording, textsOf) {
  const wanted = comparable(wording.value, wording);
  const [same, whole, partial] = /** @type {Element[][]} */ ([[], [], []]);
  for (const el of elements) {
    const texts = textsOf(el);
    const compared = texts.map((text) => comparable(text, wording));
    if (texts.includes(wording.value)) same.push(el);
    else if (compared.includes(wanted)) whole.push(el);
    else if (!wording.exact && wanted && compared.some((t) => t.includes(wanted))) partial.push(el);
  }
  return bestGroup(same, whole, partial);
}

/**
 * All text under `root` as one string, and each element's range in it, innermost first.
 * @param {Element} root
 * @param {Wording} wording
 */
function indexText(root, wording) {
  let text = "";
  let spaced = true;
  /** @type {{el: Element, start: number, end: number}[]} */
  const ranges = [];
  const space = () => {
    if (!spaced) text += " ";
    spaced = true;
  };
  const add = (/** @type {string} */ raw) => {
    const piece = comparable(raw, wording);
    if (/^\s/.test(raw)) space();
    if (!piece) return;
    text += piece;
    spaced = false;
    if (/\s/.test(raw[raw.length - 1])) space();
  };
  walk(
    root,
    (el, tag) => {
      if (UNSHOWN_TAGS.has(tag) || tag === "textarea") return false;
      const apart = !INLINE_TAGS.has(tag);
      if (apart) space();
      const start = text.length;
      if (el instanceof HTMLInputElement) add(caption(el));
      return () => {
        // A slot has no box to click, so its text counts as its parent's.
        if (text.length > start && tag !== "slot") ranges.push({ el, start, end: text.length });
        if (apart) space();
      };
    },
    (node) => add(node.data),
  );
  return { text, ranges };
}

/**
 * The smallest elements whose text is, or contains, the wording.
 * @param {Element | Document} root
 * @param {Wording} wording
 */
function queryText(root, wording) {
  const wanted = comparable(wording.value, wording);
  if (!wanted) fail("INVALID_SELECTOR", "text= needs some text to look for");
  const top = root instanceof Element ? root : pageRoot();
  const { text, ranges } = askingAfterwards(() => indexText(top, wording));
  /** @type {number[]} Where the wording occurs, and no element has been found for it yet. */
  const open = [];
  let next = text.indexOf(wanted);
  const found = [];
  for (const range of ranges) {
    for (; next >= 0 && next + wanted.length <= range.end; next = text.indexOf(wanted, next + 1)) {
      open.push(next);
    }
    const before = open.length;
    while (open.length && open[open.length - 1] >= range.start) open.pop();
    if (open.length < before) found.push(range);
  }
  found.sort((a, b) => a.start - b.start);
  const whole = found.filter(({ start, end }) => text.slice(start, end).trim() === wanted);
  const isOwnText = (/** @type {Node} */ node) =>
    node instanceof Text && normalize(node.data) === wanted;
  const partial = wording.exact ? found.filter(({ el }) => childrenOf(el).some(isOwnText)) : found;
  return bestGroup(...[whole, partial].map((group) => group.map(({ el }) => el)));
}

/**
 * Whether the text of `el` contains the wording.
 * @param {Element} el
 * @param {Wording} wording
 */
function hasText(el, wording) {
  return indexText(el, wording).text.includes(comparable(wording.value, wording));
}

/**
 * @param {Element | Document} root
 * @param {Wording} wording
 */
function queryLabel(root, wording) {
  const labelled = elementsIn(root).filter(
    (el) => attr(el, "aria-label") || attr(el, "aria-labelledby") || labelsOf(el).length,
  );
  const found = matchWording(labelled, wording, (el) => {
    const naming = { path: new Set([el]), hidden: false, referenced: false };
    const texts = [nameOf(el), ...labelsOf(el).map((label) => joinedNames([label], naming))];
    return texts.flatMap((text) => [text, text.replace(/[ :*]{1,4}$/, "")]);
  });
  // A form and its field often share a label, and it is the field that people mean.
  const controls = found.filter((el) => CONTROL_ROLES.has(roleOf(el)));
  return controls.length ? controls : found;
}

/**
 * @param {Element | Document} root
 * @param {Wording} wording
 */
function queryPlaceholder(root, wording) {
  const hint = (/** @type {Element} */ el) =>
    attr(el, "placeholder") ?? attr(el, "aria-placeholder") ?? "";
  return matchWording(elementsIn(root).filter(hint), wording, (el) => [hint(el)]);
}

/**
 * @param {Element | Document} root
 * @param {RoleStep} step
 */
function queryRole(root, { role: given, name, states }) {
  const role = ROLE_ALIASES.get(given) ?? given;
  if (!CONTROL_ROLES.has(role) && !OTHER_ROLES.has(role) && role !== "iframe") {
    fail("INVALID_SELECTOR", `${quote(shorten(role, 60))} is not a role; a snapshot shows them`);
  }
  const wanted = Object.entries(states ?? {}).filter(([, value]) => (value ?? null) !== null);
  let found = elementsIn(root).filter(
    (el) =>
      roleOf(el) === role &&
      wanted.every(([state, value]) => (STATES[state](el, role) ?? false) === value),
  );
  if (typeof name === "string") found = matchWording(found, { value: name }, (el) => [nameOf(el)]);
  // Behind a modal dialog, pages mark everything as hidden from assistive technology.
  const exposed = found.filter((el) => !safe(el).closest('[aria-hidden="true"], [inert]'));
  return exposed.length < found.length ? bestGroup(exposed, found) : found;
}
