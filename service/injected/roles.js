// The ARIA role of an element, as Chrome's accessibility tree gives it.

/** Roles that a person operates. */
const CONTROL_ROLES = words(`button checkbox combobox link listbox menuitem menuitemcheckbox
  menuitemradio option radio searchbox slider spinbutton switch tab textbox treeitem`);

const OTHER_ROLES = words(`alert alertdialog application article banner blockquote caption cell code
  columnheader complementary contentinfo definition deletion dialog document emphasis feed figure
  form generic grid gridcell group heading img insertion list listitem log main mark marquee math
  menu menubar meter navigation none note paragraph progressbar radiogroup region row rowgroup
  rowheader scrollbar search separator status strong subscript superscript table tablist tabpanel
  term time timer toolbar tooltip tree treegrid`);

/** Other spellings of roles. */
const ROLE_ALIASES = pairs(`image:img presentation:none directory:list doc-backlink:link
  doc-biblioref:link doc-glossref:link doc-noteref:link`);

const TAG_ROLES = pairs(`article:article aside:complementary blockquote:blockquote button:button
  caption:caption code:code datalist:listbox dd:definition del:deletion details:group dfn:term
  dialog:dialog dt:term em:emphasis fieldset:group figure:figure form:form frame:iframe h1:heading
  h2:heading h3:heading h4:heading h5:heading h6:heading hr:separator iframe:iframe ins:insertion
  li:listitem main:main mark:mark math:math menu:list meter:meter nav:navigation ol:list
  optgroup:group option:option output:status p:paragraph progress:progressbar search:search
  strong:strong sub:subscript sup:superscript table:table tbody:rowgroup textarea:textbox
  tfoot:rowgroup thead:rowgroup time:time tr:row ul:list`);

const INPUT_ROLES = pairs(`button:button checkbox:checkbox file:button hidden:none image:button
  number:spinbutton radio:radio range:slider reset:button search:searchbox submit:button`);

/**
 * A map from a list of `key:value` words.
 * @param {string} list
 */
function pairs(list) {
  return new Map([...words(list)].map((pair) => /** @type {[string, string]} */ (pair.split(":"))));
}

/**
 * @param {Element} el
 * @returns {string} `generic` if it has no role, `none` if it is marked as decoration.
 */
function roleOf(el, tag = tagOf(el)) {
  const given = attr(el, "role");
  for (const word of given ? given.toLowerCase().split(/\s+/) : []) {
    const role = ROLE_ALIASES.get(word) ?? word;
    // What can be focused is no decoration, whatever it says.
    if (role === "none" && isFocusable(el)) break;
    if (CONTROL_ROLES.has(role) || OTHER_ROLES.has(role)) return role;
  }
  const role = implicitRole(el, tag);
  return (role === "generic" || role === "paragraph") && isEditingHost(el, tag) ? "textbox" : role;
}

/**
 * @param {Element} el
 * @param {string} tag
 */
function implicitRole(el, tag) {
  switch (tag) {
    case "a":
    case "area":
      // Chrome asks whether an anchor has a click listener; a hand cursor is the sign that we see.
      return attr(el, "href") !== null ||
        attr(el, "onclick") !== null ||
        styleOf(el).cursor === "pointer"
        ? "link"
        : "generic";
    case "input":
      return inputRole(/** @type {HTMLInputElement} */ (el));
    case "select": {
      const { multiple, size } = /** @type {HTMLSelectElement} */ (el);
      return size > 1 || (multiple && size !== 1) ? "listbox" : "combobox";
    }
    case "summary":
      return isSummary(el) ? "button" : "generic";
    case "img":
      return attr(el, "alt") === "" && !hasAuthorName(el) ? "none" : "img";
    case "svg":
      return hasAuthorName(el) || el.querySelector(":scope > title") ? "img" : "generic";
    case "section":
      return hasAuthorName(el) ? "region" : "generic";
    case "header":
    case "footer":
      if (el.closest("article, aside, main, nav, section, [role=main]")) return "generic";
      return tag === "header" ? "banner" : "contentinfo";
    case "td":
      return el.closest("table")?.matches("[role$=grid]") ? "gridcell" : "cell";
    case "th":
      return headerRole(el);
    default:
      return TAG_ROLES.get(tag) ?? "generic";
  }
}

/** @param {HTMLInputElement} input */
function inputRole(input) {
  const role = INPUT_ROLES.get(input.type) ?? "textbox";
  return input.list && /box$|spinbutton/.test(role) ? "combobox" : role;
}

/** @param {Element} th */
function headerRole(th) {
  const scope = attr(th, "scope");
  const headsRow = scope ? scope.startsWith("row") : th.matches(":not(thead) > :has(> td) > *");
  return headsRow ? "rowheader" : "columnheader";
}

/** @param {Element} el */
function hasAuthorName(el) {
  return Boolean(attr(el, "aria-label") || attr(el, "aria-labelledby") || attr(el, "title"));
}

/** @param {Element} el */
function isFocusable(el) {
  return matchesCss(el, "a[href], button, input, select, textarea, [tabindex]");
}
