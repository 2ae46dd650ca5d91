// The text that a person sees in an element, and short descriptions for messages.

/**
 * Collapses whitespace and drops what cannot be seen, so that the result is one harmless line.
 * @param {string | null | undefined} text
 */
function normalize(text) {
  if (!text) return "";
  // Most text is plain words already, and testing is cheaper than replacing.
  if (!/[^ -~]| {2}/.test(text)) return text.trim();
  if (!/[^ -~\n\t]/.test(text)) return text.replace(/[ \n\t]{2,}|[\n\t]/g, " ").trim();
  return text
    .replace(/[\u00ad\u200b\u202a-\u202e\u2066-\u2069]/g, "")
    .replace(/[\s\p{Cc}]{2,}|[^\S ]|\p{Cc}/gu, " ")
    .trim();
}

/**
 * `text` cut to about `limit` characters.
 * @param {string} text
 * @param {number} limit
 */
function shorten(text, limit) {
  return text.length > limit ? `${text.slice(0, limit).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

/**
 * A JSON string that holds no character with a meaning to terminals or to line splitters.
 * @param {string} text
 */
function quote(text) {
  return JSON.stringify(text).replace(
    /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/**
 * The start tag with one telling attribute, such as `<div class="cookie-wall">`.
 * @param {Element} el
 */
function describe(el) {
  const name = ["id", "name", "aria-label", "class", "type", "role"].find((n) => attr(el, n));
  const detail = name ? ` ${name}=${quote(shorten(normalize(attr(el, name)), 60))}` : "";
  return `<${shorten(normalize(tagOf(el)), 40)}${detail}>`;
}

/**
 * The rendered text, like `innerText` but through shadow roots.
 * @param {Element} root
 * @param {(frame: Element) => string} [frameText] What to put in place of a frame.
 * @returns {string}
 */
function visibleText(root, frameText) {
  const composed = composedElements(root, frameText !== undefined);
  /** @type {string[]} */
  const parts = [];
  const breakLine = () => void (parts.at(-1)?.endsWith("\n") || parts.push("\n"));
  /** @type {(CSSStyleDeclaration | null)[]} Null for an element that hides its text. */
  const styles = [];
  walk(
    root,
    (el, tag) => {
      const style = styleOf(el);
      if (!isRendered(el, style.display) || UNSHOWN_TAGS.has(tag)) return false;
      const isCell = style.display === "table-cell";
      const isBlock = !isCell && !/^(inline|contents|ruby)/.test(style.display);
      if (isBlock || tag === "br") breakLine();
      const close = () => (isBlock ? breakLine() : void (isCell && parts.push("\t")));
      if (composed.has(el) || !(el instanceof HTMLElement) || style.display === "contents") {
        if (frameText && isFrame(el) && isVisible(el)) {
          breakLine();
          parts.push(frameText(el), "\n");
        }
        styles.push(
          style.visibility !== "visible" || isFolded(el, tag, style.display) ? null : style,
        );
        return () => void (styles.pop(), close());
      }
      const text = safe(el).innerText;
      if (text && tag !== "br") parts.push(text);
      close();
      return false;
    },
    (node) => {
      const style = styles.at(-1);
      if (!style) return;
      let text = node.data;
      if (!/^(pre|break)/.test(style.whiteSpace)) {
        text = text.replace(/[ \t\r\n]+/g, " ");
        if (/[ \t\n]/.test(parts.at(-1)?.at(-1) ?? "")) text = text.replace(/^ /, "");
      }
      if (text) parts.push(text);
    },
  );
  return parts.join("").trim();
}

/**
 * Whether the element takes part in layout, with a box of its own or not.
 * @param {Element} el
 * @param {string} display
 */
function isRendered(el, display) {
  if (display === "contents") return isSummary(el) || !isFolded(parentOf(el));
  return display !== "none" && hasBox(el);
}

/**
 * Whether the element hides the text directly inside it, although that text's style is visible.
 * @param {Element | null} el
 * @param {string} [display]
 */
function isFolded(el, tag = el && tagOf(el), display) {
  if (!el || tag === "iframe" || tag === "frame") return el !== null;
  if (tag === "details") return attr(el, "open") === null;
  display ??= styleOf(el).display;
  const hasNoBlock = display === "inline" || display === "contents";
  return !hasNoBlock && styleOf(el).contentVisibility === "hidden";
}

/**
 * The elements whose `innerText` would miss something, since a shadow root or frame is below.
 * @param {Element} root
 * @param {boolean} withFrames
 */
function composedElements(root, withFrames) {
  /** @type {Set<Element>} */
  const composed = new Set();
  for (const el of hostsIn(root, "slot", ...(withFrames ? ["iframe", "frame"] : []))) {
    /** @type {Element | null} */
    let above = el;
    for (; above && !composed.has(above); above = parentOf(above)) composed.add(above);
    // What a slot shows may come from outside `root`, where the search above did not look.
    if (el instanceof HTMLSlotElement && rootOf(el) === rootOf(root)) {
      for (const slotted of el.assignedElements()) {
        for (const each of composedElements(slotted, withFrames)) composed.add(each);
      }
    }
  }
  return composed;
}
