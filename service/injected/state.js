// What state an element is in: shown, disabled, checked, secret and so on.

const CHECKABLE_ROLES = words("checkbox radio switch menuitemcheckbox menuitemradio");

/**
 * Fields seen as passwords, which stay secret after a "show password" button changes their type.
 * @type {WeakSet<Element>}
 */
const secrets = new WeakSet();

/**
 * Whether the element is rendered with some area. It may be transparent, covered or out of view.
 * @param {Element} el
 * @returns {boolean}
 */
function isVisible(el) {
  if (!safe(el).checkVisibility({ visibilityProperty: true })) {
    const style = styleOf(el);
    if (style.display !== "contents" || style.visibility !== "visible") return false;
  } else if (hasArea(safe(el).getBoundingClientRect())) return true;
  else if (styleOf(el).overflow !== "visible") return false;
  // Without a box of its own, it shows as much as its floated or positioned content does.
  return childrenOf(el).some((child) =>
    child instanceof Element ? isVisible(child) : hasArea(textBox(child)),
  );
}

/** @param {DOMRect} box */
function hasArea(box) {
  return box.width > 0 && box.height > 0;
}

/** @param {Node} node */
function textBox(node) {
  const range = new Range();
  range.selectNodeContents(node);
  return range.getBoundingClientRect();
}

/** @param {Element} el */
function isDisabled(el) {
  if (matchesCss(el, ":disabled")) return true;
  if (!mayBeAriaDisabled(el)) return false;
  const marked = closestDeep(el, (each) => attr(each, "aria-disabled"));
  return marked !== null && attr(marked, "aria-disabled") === "true";
}

/**
 * A quick test that spares most elements the climb through the flat tree.
 * @param {Element} el
 */
function mayBeAriaDisabled(el) {
  return rootOf(el) !== document || safe(el).closest('[aria-disabled="true"]') !== null;
}

/**
 * The value of a true/false/mixed ARIA attribute.
 * @param {Element} el
 * @param {string} name
 * @returns {boolean | "mixed" | undefined}
 */
function ariaState(el, name) {
  const value = attr(el, name)?.toLowerCase();
  if (value === "mixed") return value;
  return value === "true" || (value === "false" ? false : undefined);
}

/**
 * @param {Element} el
 * @returns {boolean | "mixed" | undefined} Undefined for what cannot be checked.
 */
function checkedState(el, role = roleOf(el)) {
  if (el instanceof HTMLInputElement && (el.type === "checkbox" || el.type === "radio")) {
    return el.indeterminate && el.type === "checkbox" ? "mixed" : el.checked;
  }
  return ariaState(el, "aria-checked") ?? (CHECKABLE_ROLES.has(role) ? false : undefined);
}

/**
 * The states that `role=` can ask for and that snapshots show.
 * @type {Record<string, (el: Element, role: string) => boolean | "mixed" | number | undefined>}
 */
const STATES = {
  checked: checkedState,
  disabled: isDisabled,
  pressed: (el) => ariaState(el, "aria-pressed"),
  selected: (el) =>
    el instanceof HTMLOptionElement ? el.selected : ariaState(el, "aria-selected"),
  expanded: (el) =>
    isSummary(el) ? el.parentElement?.hasAttribute("open") : ariaState(el, "aria-expanded"),
  level: (el, role) =>
    Number(attr(el, "aria-level")) ||
    (role === "heading" ? Number(/^h(\d)$/.exec(tagOf(el))?.[1] ?? 2) : undefined),
};

/** @param {Element} el */
function isSummary(el) {
  return tagOf(el) === "summary" && el.parentElement instanceof HTMLDetailsElement;
}

/**
 * Whether the element is the outermost of an editable region.
 * @param {Element} el
 */
function isEditingHost(el, tag = tagOf(el)) {
  if (tag === "body" && el instanceof HTMLBodyElement) return el.isContentEditable;
  return (
    attr(el, "contenteditable") !== null &&
    el instanceof HTMLElement &&
    safe(el).isContentEditable &&
    !safe(el).parentElement?.isContentEditable
  );
}

/**
 * Whether the element holds a password.
 * @param {Element} el
 */
function isSecret(el) {
  if (!(el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement)) return false;
  const secret =
    secrets.has(el) ||
    el.type === "password" ||
    /\b(current|new)-password\b/i.test(attr(el, "autocomplete") ?? "") ||
    (/text$|hidden/.test(el.type) &&
      [el.name, el.id].some((name) => /passw(or)?d\W?\d?$/i.test(name))) ||
    /disc|circle|square/.test(styleOf(el).getPropertyValue("-webkit-text-security"));
  if (secret) secrets.add(el);
  return secret;
}

/** Stands for a password of any length. */
const MASK = "••••••••";

/**
 * The value that a field shows, with a password masked unless `reveal` is set.
 * @param {Element} el
 * @returns {string | undefined} Undefined for what has no value.
 */
function shownValue(el, reveal = false) {
  if (el instanceof HTMLSelectElement) {
    return Array.from(el.selectedOptions, (option) => option.label).join(", ");
  }
  if (el instanceof HTMLInputElement && el.type === "file") {
    return Array.from(el.files ?? [], (file) => file.name).join(", ");
  }
  if (el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement) {
    return isSecret(el) && el.value && !reveal ? MASK : el.value;
  }
  if (el instanceof HTMLProgressElement || el instanceof HTMLMeterElement) return `${el.value}`;
  if (isEditingHost(el)) return visibleText(el);
  return attr(el, "aria-valuetext") ?? attr(el, "aria-valuenow") ?? undefined;
}
