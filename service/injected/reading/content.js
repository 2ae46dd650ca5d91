// The commands that return a page's content: its text, its HTML, and clean HTML to make Markdown of.

/** What says nothing in an article. */
const NOT_PROSE_TAGS = words(`audio canvas datalist embed frame iframe input object select svg
  textarea video`);

const PROSE_ATTRIBUTES = words("id class role alt start colspan rowspan lang");

/** Deeper tags are left out, since the converters recurse. */
const MAX_PROSE_DEPTH = 100;

/** @param {{steps: Step[]}} args */
COMMANDS.readText = ({ steps }) => {
  const scope = scopeOf(steps);
  if (matchesCss(scope, "input, textarea, select")) return [shownValue(scope)];
  // A mark that the page cannot guess, and so cannot forge.
  const mark = `<${crypto.getRandomValues(new Uint32Array(4)).join()}>`;
  return withinLimit(visibleText(scope, (frame) => mark + hold(frame) + mark))
    .split(mark)
    .flatMap((part, index) => (index % 2 ? { frame: Number(part), indent: 0 } : inPieces(part)));
};

/** @param {{steps: Step[], inner: boolean}} args */
COMMANDS.getHtml = ({ steps, inner }) => {
  const root = steps.length ? resolveOne(steps) : (document.documentElement ?? pageRoot());
  const elements = hostsIn(root, "input", "textarea");
  let html = safe(root).getHTML({ shadowRoots: elements.flatMap((el) => shadowOf(el) ?? []) });
  // Copies are made in a document without a window, where they load and run nothing.
  const inert = document.implementation.createHTMLDocument();
  if (!inner) {
    const shell = safe(inert.importNode(root)).outerHTML;
    html = shell.replace(/(<\/[^<]+>)?$/, (endTag) => html + endTag);
  }
  for (const secret of elements.filter(isSecret)) {
    const masked = inert.importNode(secret);
    if (attr(masked, "value")) masked.setAttribute("value", MASK);
    if (secret === root && inner) return [];
    html = html.replaceAll(secret.outerHTML, () => masked.outerHTML);
  }
  const doctype = !steps.length && !inner && document.doctype;
  return inPieces(withinLimit(doctype ? `<!DOCTYPE ${doctype.name}>\n${html}` : html));
};

/** @param {{steps: Step[]}} args */
COMMANDS.prose = ({ steps }) => {
  const scope = scopeOf(steps);
  const mains = steps.length ? [] : queryCss(document, "main, [role=main]").filter(isVisible);
  // A page that marks its main part knows better than any guess, which may drop a list or a table.
  const root = mains.length === 1 ? (articleIn(mains[0]) ?? mains[0]) : scope;
  const heading = steps.length ? undefined : queryCss(root, "h1").find(isVisible);
  const title = steps.length ? "" : heading ? lineOfText(heading) : normalize(document.title);
  const isWholePage = !steps.length && root === scope;
  return {
    html: withinLimit(proseHtml(root, !steps.length)),
    title: escapeHtml(title),
    isWholePage,
  };
};

/**
 * The article that makes up most of `main`, if there is one.
 * @param {Element} main
 */
function articleIn(main) {
  const length = (/** @type {Element} */ el) => normalize(safe(el).textContent).length;
  const enough = length(main) * 0.6;
  return queryCss(main, "article").find(
    (article) => length(article) > enough && isVisible(article),
  );
}

/**
 * The HTML of what is shown, with shadow trees in place, addresses absolute, and no fields.
 * @param {Element} root
 * @param {boolean} dropsNavigation
 */
function proseHtml(root, dropsNavigation) {
  let html = "";
  let depth = 0;
  let budget = MAX_ELEMENTS;
  const folded = new Set();
  walk(
    root,
    (el, tag) => {
      if (budget-- <= 0 || UNSHOWN_TAGS.has(tag) || NOT_PROSE_TAGS.has(tag)) return false;
      const { display, visibility } = styleOf(el);
      if (!isRendered(el, display) || visibility !== "visible") return false;
      if (dropsNavigation && /^(navigation|search)$/.test(roleOf(el, tag))) return false;
      if (isFolded(el, tag, display)) folded.add(el);
      // Markdown's marks for emphasis and links would be taken for code in a code block.
      const isInCode = INLINE_TAGS.has(tag) && tag !== "code" && el.closest("pre") !== null;
      if (isInCode || depth >= MAX_PROSE_DEPTH) return true;
      const isKnown = /^[a-z][a-z\d]*$/.test(tag) && tag !== "body" && tag !== "slot";
      const name = isKnown ? tag : /^(inline|contents)/.test(display) ? "span" : "div";
      html += `<${name}${proseAttributes(el)}>`;
      if (tag === "br" || tag === "hr" || tag === "img") return false;
      depth++;
      return () => {
        depth--;
        html += `</${name}>`;
      };
    },
    (text) => (html += folded.size && folded.has(parentOf(text)) ? "" : escapeHtml(text.data)),
  );
  return html;
}

/** @param {Element} el */
function proseAttributes(el) {
  const kept = attributeNames(el).filter((name) => PROSE_ATTRIBUTES.has(name));
  const attributes = kept.map((name) => [name, attr(el, name)]);
  attributes.push(["href", urlOf(el).replace(/^javascript:.*/s, "")]);
  if (el instanceof HTMLImageElement) {
    attributes.push(["src", (el.currentSrc || el.src).replace(/^data:.*/s, "")]);
  }
  return attributes
    .map(([name, value]) => (value ? ` ${name}="${escapeHtml(value)}"` : ""))
    .join("");
}

/** @param {string} text */
function escapeHtml(text) {
  return text.replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);
}
