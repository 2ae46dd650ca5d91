// The accessible name of an element: the W3C's accname, with Chrome's choices where that is silent.

const NAMED_BY_CONTENT = words(`button cell checkbox columnheader gridcell heading link menuitem
  menuitemcheckbox menuitemradio option radio row rowheader switch tab term tooltip treeitem`);

/** Containers whose text Chrome leaves out of the name of what they are in. */
const NOT_PART_OF_NAMES = words(`alert alertdialog application article banner complementary dialog
  document feed figure grid group iframe log main menu menubar navigation radiogroup search
  separator status tablist tabpanel timer toolbar tree treegrid`);

const VALUE_ROLES = words(`combobox listbox meter progressbar searchbox slider spinbutton textbox`);

/** Elements whose content is never shown as text. */
const UNSHOWN_TAGS = words("head noscript script style template title desc metadata");

/** The child that names its parent. */
const CAPTION_TAGS = pairs("fieldset:legend table:caption svg:title");

/** Below this depth, plain text stands in for the full computation, which is recursive. */
const MAX_NAME_DEPTH = 100;

/**
 * @typedef {object} Naming One computation of a name.
 * @property {Set<Element>} path The elements being named, to stop cycles.
 * @property {boolean} hidden Whether hidden content counts, as it does under a hidden label.
 * @property {boolean} referenced Whether `aria-labelledby` led here; it is followed only once.
 */

/** The `<label>`s of each control in a tree. `labels` would search the tree once per control. */
const labelsIn = cachedForNow((/** @type {Document | ShadowRoot} */ root) => {
  /** @type {Map<Element | null, HTMLLabelElement[]>} */
  const labels = new Map();
  for (const label of root.querySelectorAll("label")) {
    labels.set(label.control, [...(labels.get(label.control) ?? []), label]);
  }
  return labels;
});

/** The tags and classes found to have no generated text in a tree. */
const undecoratedIn = cachedForNow(() => /** @type {Set<string>} */ (new Set()));

/** @param {Element} el */
function labelsOf(el) {
  return labelsIn(rootOf(el)).get(el) ?? [];
}

/**
 * @param {Element} el
 * @param {() => string | undefined} [content] A shortcut to the name that its content gives.
 * @returns {string}
 */
function nameOf(el, role = roleOf(el), content) {
  const naming = { path: new Set([el]), hidden: false, referenced: false };
  const name =
    normalize(givenName(el, naming)) ||
    (NAMED_BY_CONTENT.has(role) && normalize(content?.() ?? contentName(el, from(el, naming))));
  return (
    name || normalize(attr(el, "title") || attr(el, "placeholder") || attr(el, "aria-placeholder"))
  );
}

/**
 * `naming` as it goes on from a new starting point.
 * @param {Element} el
 * @param {Naming} naming
 * @returns {Naming}
 */
function from(el, { path, referenced }) {
  const style = styleOf(el);
  const shown = (hasBox(el) && style.visibility === "visible") || style.display === "contents";
  return { path, referenced, hidden: !shown };
}

/**
 * The name that attributes, labels or a caption give.
 * @param {Element} el
 * @param {Naming} naming
 * @returns {string}
 */
function givenName(el, naming) {
  const ids = !naming.referenced && attr(el, "aria-labelledby");
  if (ids) {
    const sources = ids.split(/\s+/).flatMap((id) => rootOf(el).getElementById(id) ?? []);
    const name = joinedNames(sources, { ...naming, path: new Set(), referenced: true });
    if (name) return name;
  }
  const label = attr(el, "aria-label");
  if (label?.trim()) return label;
  const tag = tagOf(el);
  if (tag === "img" || tag === "area") return attr(el, "alt") ?? "";
  if (tag === "option" || tag === "optgroup") return attr(el, "label") ?? "";
  const captionTag = CAPTION_TAGS.get(tag);
  if (captionTag) {
    const caption = el.querySelector(`:scope > ${captionTag}`);
    return caption ? contentName(caption, from(caption, naming)) : "";
  }
  if (INLINE_TAGS.has(tag)) return "";
  const labels = labelsOf(el).filter(
    (each) => !from(each, naming).hidden || from(el, naming).hidden,
  );
  return joinedNames(labels, naming) || (el instanceof HTMLInputElement ? caption(el) : "");
}

/**
 * @param {Element[]} sources
 * @param {Naming} naming
 */
function joinedNames(sources, naming) {
  return normalize(sources.map((el) => partOfName(el, from(el, naming), true)).join(" "));
}

/**
 * The words on an input that is a button.
 * @param {HTMLInputElement} input
 */
function caption(input) {
  const value = attr(input, "value");
  if (input.type === "image") return input.alt || value || input.title || "Submit";
  if (input.type === "submit") return value ?? "Submit";
  if (input.type === "reset") return value ?? "Reset";
  if (input.type === "file") return input.multiple ? "Choose Files" : "Choose File";
  return input.type === "button" ? (value ?? "") : "";
}

/**
 * @param {Element} el
 * @param {Naming} naming
 * @returns {string}
 */
function contentName(el, naming, showsText = true) {
  if (naming.path.size > MAX_NAME_DEPTH) return safe(el).textContent ?? "";
  let name = "";
  for (const child of childrenOf(el)) {
    const type = nodeTypeOf(child);
    if (type === ELEMENT_NODE) name += partOfName(/** @type {Element} */ (child), naming, false);
    else if (type === TEXT_NODE && showsText) name += asShown(/** @type {Text} */ (child).data, el);
  }
  return decorate(el, name, naming.path.size > 1);
}

/**
 * An element's words, with the text that a style sheet puts around them.
 * @param {Element} el
 * @param {string} name
 * @param {boolean} isInner Whether it is inside the element that is being named.
 */
function decorate(el, name, isInner) {
  // Asking for generated text is slow. Around the words inside a name it is only decoration, so
  // one element that has none speaks for all that are styled like it.
  const look = name && isInner ? `${tagOf(el)}.${attr(el, "class")}` : "";
  const undecorated = look && undecoratedIn(rootOf(el));
  if (undecorated && undecorated.has(look)) return name;
  const decorated = generatedText(styleBefore(el)) + name + generatedText(styleAfter(el));
  if (undecorated && decorated === name) undecorated.add(look);
  return decorated;
}

/**
 * Text in the letter case that its element shows it in.
 * @param {string} text
 * @param {Element} el
 */
function asShown(text, el) {
  const transform = text.trim() && styleOf(el).textTransform;
  if (transform === "uppercase") return text.toUpperCase();
  if (transform === "lowercase") return text.toLowerCase();
  if (transform !== "capitalize") return text;
  return text.replace(/(?<![\p{L}\p{N}'’_])\p{L}/gu, (first) => first.toUpperCase());
}

/**
 * What `el` adds to the name of something else, with spaces where it stands apart.
 * @param {Element} el
 * @param {Naming} naming
 * @param {boolean} isSource Whether it was pointed at as a label, rather than found inside one.
 */
function partOfName(el, naming, isSource) {
  const tag = tagOf(el);
  if (tag === "br" || tag === "wbr") return " ";
  if (naming.path.has(el) || (UNSHOWN_TAGS.has(tag) && !isSource)) return "";
  const { display, visibility } = styleOf(el);
  const gap = display === "inline" || display === "contents" ? "" : " ";
  if (!naming.hidden && !isSource) {
    if (display === "none") return "";
    if (attr(el, "aria-hidden") === "true") return display.startsWith("inline") ? "" : gap;
  }
  const shown = naming.hidden || visibility === "visible";
  const role = roleOf(el, tag);
  naming.path.add(el);
  let name = "";
  if (shown && role !== "none") {
    name = (VALUE_ROLES.has(role) && !isSecret(el) && shownValue(el)) || givenName(el, naming);
  }
  if (name) name = ` ${name} `;
  else if (tag !== "textarea" && (naming.referenced || !NOT_PART_OF_NAMES.has(role))) {
    name = contentName(el, naming, shown);
  }
  if (shown && !name.trim() && (isSource || (role !== "generic" && role !== "none"))) {
    name = attr(el, "title") ?? name;
  }
  naming.path.delete(el);
  return gap + name + gap;
}

/**
 * The text that a style sheet puts before or after an element.
 * @param {CSSStyleDeclaration} style
 */
function generatedText(style) {
  const content = style.content;
  if (content.endsWith("-quote")) return content === "open-quote" ? "“" : "”";
  if (!content.includes('"') || style.display === "none") return "";
  let text = "";
  for (const [token, string] of content.matchAll(/url\("(?:\\.|[^"])*"\)|"((?:\\.|[^"])*)"|\//g)) {
    // What follows a slash is the alternative text, which replaces the rest.
    text = token === "/" ? " " : text + (string ?? "");
  }
  text = text.replace(/\\([\da-f]+) ?|\\(.)/g, (_, code, plain) => (code ? " " : plain));
  return style.display === "inline" && !content.includes('" / "') ? text : ` ${text} `;
}
