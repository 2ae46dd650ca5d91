// Reduces the DOM, in one pass, to the tree that a snapshot shows: controls, structure and text.

/**
 * @typedef {object} Item
 * @property {Element} el
 * @property {string} role
 * @property {string} trait `clickable`, `draggable` or `scrollable` where the role does not say so.
 * @property {boolean} isWhole Whether it is a control, of which whatever is inside is a part.
 * @property {(Item | string)[]} children
 * @property {Element[] | null} styling What is inside an item that its content names, as long as
 *   all of that only styles words.
 */

/**
 * @typedef {object} Context What an element hands down to what is inside it.
 * @property {Item} item The item that gets the children.
 * @property {boolean} shown Whether text is visible.
 * @property {boolean} named Whether text is a control's name, and so is shown there.
 * @property {boolean} pointer Whether the cursor is a hand already.
 * @property {boolean} folded Whether the content is hidden although its style does not say so.
 * @property {CSSStyleDeclaration} block The style of the block that the text is in.
 */

const MAX_ELEMENTS = 200_000;

/** Roles that say nothing that the text does not. */
const SILENT_ROLES = words(`caption code definition deletion emphasis generic insertion mark none
  paragraph rowgroup separator strong subscript superscript term time`);

const CELL_ROLES = words("cell columnheader gridcell rowheader");
const TABLE_ROLES = words("grid table treegrid");

/** Elements with no role that are worth a line, under their tag. */
const MEDIA_TAGS = words("audio canvas embed video");

/** Elements whose children are not rendered as content. */
const LEAF_TAGS = words("audio canvas embed frame iframe img input meter progress textarea video");

class Outline {
  /** @param {Element} root */
  static of(root) {
    return askingAfterwards(() => new Outline(root));
  }

  /** @param {Element} root */
  constructor(root) {
    /** @type {Item} */
    this.top = newItem(root, "");
    /** @type {Item[]} Every item, in document order. */
    this.items = [];
    /** @type {Context} */
    this.context = {
      item: this.top,
      shown: true,
      folded: false,
      named: false,
      pointer: false,
      block: styleOf(root),
    };
    /** The text of the line so far. */
    this.run = "";
    this.elements = 0;
    walk(
      root,
      (el, tag) => ++this.elements <= MAX_ELEMENTS && this.enter(el, tag),
      (text) => this.addText(text),
    );
    this.endLine();
  }

  /** @param {Node} node A text, or an element that holds nothing else. */
  addText(node) {
    const { shown, folded, named } = this.context;
    if (shown && !folded && !named) this.run += textOf(node);
  }

  endLine() {
    if (!this.run) return;
    const { run, context } = this;
    this.run = "";
    if (!/[^\s\u200b]/.test(run)) return;
    const line = normalize(run);
    const isPre = line !== run && context.block.whiteSpaceCollapse !== "collapse";
    context.item.children.push(isPre ? run.replace(/^\n+/, "").trimEnd() : line);
  }

  /**
   * @param {Element} el
   * @param {string} role
   */
  add(el, role, trait = "") {
    this.endLine();
    const item = newItem(el, role, trait);
    this.context.item.children.push(item);
    this.items.push(item);
    return item;
  }

  /**
   * @param {Element} el
   * @param {string} tag
   * @returns {boolean | (() => void)}
   */
  enter(el, tag) {
    const outer = this.context;
    const style = styleOf(el);
    const display = style.display;
    if (display === "none" || UNSHOWN_TAGS.has(tag)) return false;
    const shown = style.visibility === "visible";
    const pointer = outer.item.isWhole ? outer.pointer : style.cursor === "pointer";
    const isBare = attributeNames(el).every(isStylingAttribute);
    const inherits = shown === outer.shown && pointer === outer.pointer && !outer.folded;
    // Most elements only style a few words.
    if (display === "inline" && isBare && inherits && INLINE_TAGS.has(tag)) {
      outer.item.styling?.push(el);
      if (childCountOf(el) || tag === "slot" || shadowOf(el, tag)) return true;
      const before = this.run.length;
      this.addText(el);
      // An element without words may be an icon, or a break.
      if (this.run.length === before) outer.item.styling = null;
      return false;
    }

    outer.item.styling = null;
    if (!isRendered(el, display)) return false;
    if (tag === "br") {
      this.run += "\n";
      return false;
    }
    const isBlock = !/^(inline|contents|ruby|math)/.test(display);
    let role = shown ? this.roleIn(el, tag) : "generic";
    let trait = "";
    if (shown && !CONTROL_ROLES.has(role) && tag !== "body" && tag !== "html") {
      if (!isBare || pointer) trait = this.traitOf(el, tag, pointer);
      if (!trait && isBlock && tag !== "p" && hasMoreToScroll(el, style)) trait = "scrollable";
    }
    // Icons are hidden from screen readers even where they are all there is to click.
    if (!isBare && el !== this.top.el && trait !== "clickable" && isHiddenFromReaders(el)) {
      return false;
    }
    const named = outer.named || (tag === "label" && shown && this.standsForControl(el));
    if (SILENT_ROLES.has(role)) role = trait ? "generic" : "";
    const gap = display === "inline" || display === "contents" ? "" : " ";
    if (isBlock) this.endLine();
    else this.run += gap;
    const item = role ? this.add(el, role, trait) : outer.item;
    if (role && !this.opens(item, tag)) return false;
    const folded = isFolded(el, tag, display);
    const block = isBlock ? style : outer.block;
    this.context = { item, shown, folded, named, pointer, block };
    const leave = () => {
      if (role || isBlock) this.endLine();
      else this.run += gap;
      this.context = outer;
      if (trait === "clickable" && role === "generic" && onlyWrapsControls(item)) item.trait = "";
    };
    if (tag !== "pre" || !isPlainCode(el)) return leave;
    this.run += el.innerText;
    leave();
    return false;
  }

  /**
   * @param {Element} el
   * @param {string} tag
   */
  roleIn(el, tag) {
    const role = roleOf(el, tag);
    if (role === "generic") return MEDIA_TAGS.has(tag) ? tag : role;
    // The rows and cells of a table that is only layout mean nothing.
    const parent = this.context.item;
    if (parent === this.top && this.top.el !== document.body) return role;
    if (role === "row" && tag === "tr" && !TABLE_ROLES.has(parent.role)) return "generic";
    return role === "cell" && parent.role !== "row" ? "generic" : role;
  }

  /**
   * What a person can do with an element that is no control.
   * @param {Element} el
   * @param {string} tag
   * @param {boolean} pointer
   */
  traitOf(el, tag, pointer) {
    const { item, pointer: inherited } = this.context;
    if (item.isWhole) return "";
    if (tag === "label" && /** @type {HTMLLabelElement} */ (el).control) return "";
    if (attr(el, "draggable") === "true") return "draggable";
    if ((pointer && !inherited) || attr(el, "onclick") !== null) return "clickable";
    const isTabStop = Number(attr(el, "tabindex") ?? -1) >= 0;
    return isTabStop && (tag === "a" || tag === "div" || tag === "span") && !attr(el, "role")
      ? "clickable"
      : "";
  }

  /**
   * Whether the label's text is shown as its control's name. A control that is hidden in favour of
   * its styled label is added here.
   * @param {Element} label
   */
  standsForControl(label) {
    const control = /** @type {HTMLLabelElement} */ (label).control;
    if (!control) return false;
    if (!control.checkVisibility({ visibilityProperty: true }) || isHiddenFromReaders(control)) {
      if (!control.matches("[type=checkbox], [type=radio], [type=file]")) return false;
      this.add(control, roleOf(control));
    } else if (!containsDeep(this.top.el, control)) return false;
    const name = nameOf(control).toLowerCase();
    const pieces = textPieces(label);
    return (
      pieces.length < MAX_PIECES && pieces.every((piece) => name.includes(piece.toLowerCase()))
    );
  }

  /**
   * Whether to go on inside an item. Options and areas have no box, so they are added here.
   * @param {Item} item
   * @param {string} tag
   */
  opens(item, tag) {
    const { el, role } = item;
    /** @type {Element[]} */
    let parts = [];
    if (tag === "select" && el instanceof HTMLSelectElement)
      parts = [...el.options].filter((option) => !option.hidden);
    else if (tag === "img" && el instanceof HTMLImageElement && el.useMap) {
      const map = `map[name="${CSS.escape(el.useMap.slice(1))}"]`;
      parts = [...rootOf(el).querySelectorAll(`${map} area[href]`)];
    }
    item.children = parts.map((el) => newItem(el, roleOf(el)));
    return !(LEAF_TAGS.has(tag) || tag === "select" || (role === "textbox" && isEditingHost(el)));
  }
}

/**
 * @param {Element} el
 * @param {string} role
 * @returns {Item}
 */
function newItem(el, role, trait = "") {
  // A list or a tree holds things of their own.
  const isWhole = CONTROL_ROLES.has(role) && role !== "listbox" && role !== "treeitem";
  const styling = NAMED_BY_CONTENT.has(role) ? [] : null;
  return { el, role, trait, isWhole, children: [], styling };
}

/** @param {Item} item */
function isOperable({ role, trait }) {
  return CONTROL_ROLES.has(role) || trait === "clickable" || trait === "draggable";
}

/**
 * Whether a hand cursor is only there for the controls inside.
 * @param {Item} item
 */
function onlyWrapsControls({ el, children }) {
  const isControl = (/** @type {Item | string} */ child) =>
    typeof child !== "string" && isOperable(child);
  return children.length > 0 && children.every(isControl) && attr(el, "onclick") === null;
}

/** @param {string} name */
function isStylingAttribute(name) {
  return name === "class" || name === "id" || name === "style";
}

/**
 * Whether a `<pre>` holds only highlighted text, which is read in one go, not token by token.
 * @param {Element} pre
 * @returns {pre is HTMLElement}
 */
function isPlainCode(pre) {
  const other = ":not(span, code), [id], [onclick], [role], [style], [tabindex], [aria-hidden]";
  return pre instanceof HTMLElement && pre.childElementCount > 0 && !pre.querySelector(other);
}

/**
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 */
function hasMoreToScroll(el, style) {
  if (!/auto|scroll/.test(style.overflowY)) return false;
  return safe(el).scrollHeight > safe(el).clientHeight + 1;
}

/** @param {Element} el */
function isHiddenFromReaders(el) {
  if (attr(el, "inert") !== null) return true;
  if (attr(el, "aria-hidden") !== "true") return false;
  // Pages forget to take the mark off a dialog that they show.
  return !matchesCss(el, "body, :focus-within, dialog, [role$=dialog]");
}
