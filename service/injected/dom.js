// Reads nodes through the DOM's own accessors. A form's fields hide the form's properties of the
// same name, such as `id` or `children`; these cannot be hidden, and they are quicker on long walks.

/**
 * A getter or method of a DOM class, as a function whose first argument is the object.
 * @param {{prototype: object}} type
 * @param {string} name
 * @returns {any}
 */
function accessor(type, name) {
  const found = Object.getOwnPropertyDescriptor(type.prototype, name);
  return Function.prototype.call.bind(found?.get ?? found?.value);
}

/** @type {(el: Element) => string} */
const tagOf = accessor(Element, "localName");
/** @type {(el: Element, name: string) => string | null} */
const attr = accessor(Element, "getAttribute");
/** @type {(el: Element) => string[]} */
const attributeNames = accessor(Element, "getAttributeNames");
/** @type {(el: Element, css: string) => boolean} */
const matchesCss = accessor(Element, "matches");
/** @type {(el: Element) => boolean} */
const hasBox = accessor(Element, "checkVisibility");
/** @type {(el: Element) => number} */
const childCountOf = accessor(Element, "childElementCount");
/** @type {(el: Element) => ShadowRoot | null} */
const openShadowOf = accessor(Element, "shadowRoot");
/** @type {(node: Node) => Node} */
const rootNodeOf = accessor(Node, "getRootNode");
/** @type {(node: Node) => string} */
const textOf = accessor(Node, "textContent");
/** @type {(node: Node) => number} */
const nodeTypeOf = accessor(Node, "nodeType");
/** @type {(node: Node) => boolean} */
const hasChildren = accessor(Node, "hasChildNodes");
/** @type {(node: Node) => Node | null} */
const firstChildOf = accessor(Node, "firstChild");
/** @type {(node: Node) => Node | null} */
const nextSiblingOf = accessor(Node, "nextSibling");

/**
 * Gives an element's computed style. That object is live, and making it costs more than reading it.
 * @param {string} [pseudo]
 */
function liveStyles(pseudo) {
  /** @type {WeakMap<Element, CSSStyleDeclaration>} */
  const made = new WeakMap();
  return (/** @type {Element} */ el) => {
    let style = made.get(el);
    if (!style) made.set(el, (style = getComputedStyle(el, pseudo)));
    return style;
  };
}

const [styleOf, styleBefore, styleAfter] = [undefined, "::before", "::after"].map(liveStyles);

const { ELEMENT_NODE, TEXT_NODE } = Node;
const FORM = HTMLFormElement;
const DOCUMENT = document;

/** @type {ProxyHandler<any>} */
const UNCLOBBERED = {
  get(node, key) {
    const value = Reflect.get(Object.getPrototypeOf(node), key, node);
    return typeof value === "function" ? value.bind(node) : value;
  },
};

/**
 * A view of `node` for reading any other property. Never keep or compare the view itself.
 * @template {Node} T
 * @param {T} node
 * @returns {T}
 */
function safe(node) {
  return node instanceof FORM ? new Proxy(node, UNCLOBBERED) : node;
}
