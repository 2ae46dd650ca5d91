// The commands that describe a page to an agent: the snapshot, and the brief.

/** What an interactive snapshot keeps beside the controls. */
const SIGNPOST_ROLES = words("alertdialog dialog heading iframe");

/** What a brief shows beside the controls. */
const NOTICE_ROLES = words("alert alertdialog dialog heading iframe status");

const MAX_BRIEF_ITEMS = 40;

/**
 * What a reading command is about: the element named, or else the page.
 * @param {Step[]} steps
 */
function scopeOf(steps) {
  return steps.length ? resolveOne(steps) : pageRoot();
}

/** @param {{steps: Step[], interactive?: boolean, urls?: boolean}} args */
COMMANDS.snapshot = ({ steps, interactive, urls }) => {
  const { top, items, elements } = Outline.of(scopeOf(steps));
  const roots = interactive
    ? items.filter((item) => isOperable(item) || SIGNPOST_ROLES.has(item.role))
    : top.children;
  const parts = writeLines(roots, { urls, alone: interactive });
  if (elements > MAX_ELEMENTS) {
    parts.push(`- note: cut short after ${MAX_ELEMENTS} elements; give a selector for the rest\n`);
  }
  return parts;
};

COMMANDS.brief = () => {
  const { items } = Outline.of(pageRoot());
  const count = (/** @type {RegExp} */ roles, /** @type {string} */ noun) => {
    const n = items.filter((item) => roles.test(item.role)).length;
    return n ? [`${n} ${noun}${n === 1 ? "" : "s"}`] : [];
  };
  const counts = [
    ...count(/^link$/, "link"),
    ...count(/^button$/, "button"),
    ...count(/box$|^(radio|slider|spinbutton|switch)$/, "field"),
    ...count(/^heading$/, "heading"),
    ...count(/^(table|grid)$/, "table"),
    ...count(/^iframe$/, "frame"),
  ];
  const inView = items.filter(
    (item) => (isOperable(item) || NOTICE_ROLES.has(item.role)) && isInView(item.el),
  );
  // Links are the most numerous and the least telling, so they are the first to be left out.
  const isLink = (/** @type {Item} */ item) => Number(item.role === "link");
  const kept = new Set(inView.toSorted((a, b) => isLink(a) - isLink(b)).slice(0, MAX_BRIEF_ITEMS));
  const lines = inView
    .filter((item) => kept.has(item))
    .map((item) => shortLine(itemLine(item, { alone: true }).line))
    .filter((line) => line.includes(" ", 2));
  if (inView.length > kept.size) lines.push(`- note: ${inView.length - kept.size} more in view`);
  const height = Math.max(innerHeight, document.scrollingElement?.scrollHeight ?? 0);
  const bottom = Math.min(height, Math.round(scrollY) + innerHeight);
  return [
    `title: ${quoteText(shorten(normalize(document.title), 200))}`,
    `url: ${quoteText(shorten(location.href, 500))}`,
    `page: ${counts.join(", ") || "no controls"}`,
    `in view (${Math.round(scrollY)} to ${bottom} of ${height} px):`,
    ...lines,
    "",
  ].join("\n");
};

/**
 * A line with its long strings cut short, and still quoted.
 * @param {string} line
 */
function shortLine(line) {
  return line.replace(/"(?:\\.|[^"\\])*"/g, (string) =>
    quoteText(shorten(JSON.parse(string), 150)),
  );
}

/**
 * Whether some of the element, or of the label that stands for it, lies within the viewport.
 * @param {Element} el
 */
function isInView(el) {
  return [el, ...labelsOf(el)].some((each) => {
    const box = safe(each).getBoundingClientRect();
    return box.right > 0 && box.bottom > 0 && box.left < innerWidth && box.top < innerHeight;
  });
}
