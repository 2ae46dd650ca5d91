// Writes an outline as indented lines. All page text is quoted, so none can pass for a line.

/** Structure that has a ref, so that it can be read, shown or scrolled to by itself. */
const ADDRESSABLE_ROLES = words(
  `alertdialog article audio canvas dialog embed form heading img video`,
).union(REGION_ROLES);

/** Structure that adds nothing around a single child. */
const WRAPPER_ROLES = words("cell figure gridcell group listitem");

/** Deeper items are not indented further, or a deep page's snapshot would be mostly spaces. */
const MAX_INDENT = 80;

/**
 * Page text as a JSON string in which not even a careless search finds a ref.
 * @param {string} text
 */
function quoteText(text) {
  // Most text needs no escape, and testing is cheaper than quoting.
  if (!/[^ !#-Z^-~]/.test(text)) return `"${text}"`;
  return quote(text).replaceAll("[ref=", "\\u005bref=");
}

/**
 * @param {Item} item
 * @param {boolean} alone Whether its children will not be shown.
 */
function itemName(item, alone) {
  const { el, role, children } = item;
  // The name of a row or a cell is its content, which is shown anyway.
  if ((role === "row" || CELL_ROLES.has(role)) && !hasAuthorName(el) && !alone) return "";
  const name = role === "listitem" && !item.trait ? "" : nameOf(el, role, () => plainContent(item));
  if (name || CONTROL_ROLES.has(role) || !isOperable(item)) return name;
  if (children.length === 1 && typeof children[0] === "string") return normalize(children[0]);
  return alone ? shorten(normalize(visibleText(el)), 100) : "";
}

/**
 * The item's text, if that is all that its content gives its name, which spares it a second walk.
 * @param {Item} item
 */
function plainContent({ el, children: [text, more], styling }) {
  if (!styling || typeof text !== "string" || more) return undefined;
  const isAsWritten = (/** @type {Element} */ each) =>
    styleOf(each).textTransform === "none" && decorate(each, text, each !== el) === text;
  return isAsWritten(el) && styling.every(isAsWritten) ? text : undefined;
}

/**
 * The bracketed states of an item.
 * @param {Item} item
 */
function itemStates({ el, role, trait }) {
  let states = trait ? ` [${trait}]` : "";
  if (role === "heading") return `${states} [level=${STATES.level(el, role)}]`;
  if (role === "dialog" && matchesCss(el, ":modal, [aria-modal=true]")) states += " [modal]";
  if (!CONTROL_ROLES.has(role) && !trait && role !== "row" && role !== "gridcell") return states;
  for (const state of statesOf(el, role)) states += ` [${state}]`;
  if (
    el instanceof HTMLInputElement &&
    /^(password|file|date|time|month|week|color)/.test(el.type)
  ) {
    states += ` [type=${el.type}]`;
  }
  return states;
}

/**
 * The item's own line, without its indent, and the children that the line does not cover.
 * @param {Item} item
 * @param {{urls?: boolean, alone?: boolean}} options
 */
function itemLine(item, { urls = false, alone = false }) {
  const { el, role } = item;
  const name = itemName(item, alone);
  let line = name || isOperable(item) ? `- ${role} ${quoteText(name)}` : `- ${role}`;
  line += itemStates(item);
  const isListedOption = role === "option" && !safe(el).checkVisibility();
  if ((isOperable(item) || item.trait || ADDRESSABLE_ROLES.has(role)) && !isListedOption) {
    line += ` [ref=${refOf(el, role, name)}]`;
  }
  const url = urls && role === "link" && urlOf(el);
  if (url) line += ` [url=${quoteText(shortUrl(url))}]`;
  const value = VALUE_ROLES.has(role) && role !== "listbox" ? shownValue(el) : undefined;
  let children = name ? uncovered(item, name) : item.children;
  if (value) line += `: ${quoteText(value)}`;
  else if (children.length === 1 && typeof children[0] === "string") {
    line += `: ${quoteText(children[0])}`;
    children = [];
  } else if (alone && !name && children.length && role !== "listbox") {
    line += `: ${quoteText(shorten(lineOfText(el), 100))}`;
  } else if (role === "row" && children.length && children.every(isTextCell)) {
    line += `: ${children.map((cell) => quoteText(cell.children.join(" "))).join(" | ")}`;
    children = [];
  }
  return { line, children };
}

/**
 * An address on the page's own site without that site's name.
 * @param {string} url
 */
function shortUrl(url) {
  const page = location.href.split("#")[0];
  if (url.startsWith(`${page}#`)) return url.slice(page.length);
  return url.startsWith(`${location.origin}/`) ? url.slice(location.origin.length) : url;
}

/**
 * The children that say more than the item's name does.
 * @param {Item} item
 * @param {string} name
 */
function uncovered({ role, trait, children }, name) {
  if (children.length === 1 && children[0] === name) return [];
  if (!NAMED_BY_CONTENT.has(role) && !trait) {
    return children[0] === name ? children.slice(1) : children;
  }
  const squeezed = name.replaceAll(" ", "").toLowerCase();
  return children.filter((child) => {
    if (typeof child === "string")
      return !squeezed.includes(child.replace(/\s/g, "").toLowerCase());
    return child.role !== "img" || child.trait || !name.includes(nameOf(child.el));
  });
}

/**
 * @param {Item | string} child
 * @returns {child is Item}
 */
function isTextCell(child) {
  return (
    typeof child !== "string" &&
    CELL_ROLES.has(child.role) &&
    !child.trait &&
    !hasAuthorName(child.el) &&
    child.children.every((each) => typeof each === "string")
  );
}

/**
 * @param {(Item | string)[]} roots
 * @param {{urls?: boolean, alone?: boolean}} options With `alone`, children are left out.
 * @returns {Part[]}
 */
function writeLines(roots, options) {
  /** @type {Part[]} */
  const parts = [];
  let text = "";
  const stack = [{ children: roots, next: 0, indent: "" }];
  while (stack.length) {
    if (text.length > PIECE_CHARS) {
      parts.push(sendAhead(text));
      text = "";
    }
    const level = stack[stack.length - 1];
    const item = level.children[level.next++];
    if (item === undefined) stack.pop();
    else if (typeof item === "string") text += `${level.indent}- text: ${quoteText(item)}\n`;
    else {
      const { line, children } = itemLine(item, options);
      const isBare = line.length === item.role.length + 2;
      if (isBare && !children.length && !CELL_ROLES.has(item.role)) continue;
      const isWrapper =
        isBare &&
        (item.role === "generic" || (children.length === 1 && WRAPPER_ROLES.has(item.role)));
      if (!isWrapper) text += `${level.indent}${line}\n`;
      const indent = level.indent + (isWrapper || level.indent.length >= MAX_INDENT ? "" : "  ");
      if (item.role === "iframe") {
        parts.push(text, { frame: hold(item.el), indent: indent.length });
        text = "";
      }
      if (children.length && (!options.alone || item.el instanceof HTMLSelectElement)) {
        stack.push({ children, next: 0, indent });
      }
    }
  }
  return [...parts, text];
}
