/**
 * Runs in the page's own world on what `evaluate` gave, and returns it as JSON. Chrome's own way
 * sorts keys and drops nulls, and the page may have replaced `JSON`. The caller's expression can
 * see this function's name, so it is one that no page has.
 * @param {any} given A function with the name `<script>` is the caller's own, and is called.
 * @param {string} [argsJson] If given, `given` must be a function, and is called with these.
 * @param {Element} [element] Its first argument.
 * @returns {Promise<string | Function | undefined>} Any other function comes back as it is, and
 *   undefined means that there is none to take the arguments.
 */
async function tabwireToJson(given, argsJson, element) {
  const MAX_DEPTH = 512;
  const MAX_LENGTH = 60_000_000;
  /** @type {object[]} */
  const ancestors = [];
  let length = 0;

  /** @param {string} text */
  function quoted(text) {
    let json = '"';
    let from = 0;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code >= 32 && code !== 34 && code !== 92) continue;
      const escaped = code >= 32 ? text[i] : `u00${code < 16 ? "0" : ""}${code.toString(16)}`;
      json += `${text.slice(from, i)}\\${escaped}`;
      from = i + 1;
    }
    return `${json}${text.slice(from)}"`;
  }

  /** @param {any} value */
  function plain(value) {
    if (value instanceof Node) return `<${value.nodeName.toLowerCase()}>`;
    if (value instanceof Error) return { name: value.name, message: value.message };
    if (value instanceof RegExp || value === window) return `${value}`;
    if (Array.isArray(value) || typeof value !== "object" || !value) return value;
    if (typeof value.toJSON === "function") return value.toJSON();
    if (!value[Symbol.iterator]) return value;
    const items = [];
    // An iterator may never end.
    for (const item of value) {
      items[items.length] = item;
      checkLength(length + 4 * items.length);
    }
    return items;
  }

  /** @param {number} total */
  function checkLength(total) {
    if (total > MAX_LENGTH) throw new RangeError("the result is past the limit of 64 MiB");
  }

  /**
   * @param {any} original
   * @returns {string | undefined}
   */
  function write(original) {
    const value = plain(original);
    length += typeof value === "string" ? value.length + 3 : 4;
    checkLength(length);
    if (typeof value === "string") return quoted(value);
    if (typeof value === "number") return value - value === 0 ? `${value}` : "null";
    if (value === null || typeof value === "boolean" || typeof value === "bigint")
      return `${value}`;
    if (typeof value !== "object") return undefined;

    for (let i = 0; i < ancestors.length; i++) if (ancestors[i] === original) return '"[Circular]"';
    if (ancestors.length === MAX_DEPTH) throw new RangeError("the result is over 512 levels deep");
    ancestors[ancestors.length] = original;
    const keys = Array.isArray(value) ? null : Object.keys(value);
    let json = "";
    for (let i = 0; i < (keys ?? value).length; i++) {
      const item = write(value[keys ? keys[i] : i]);
      if (keys && item === undefined) continue;
      json += `${json ? "," : ""}${keys ? `${quoted(keys[i])}:` : ""}${item ?? "null"}`;
    }
    ancestors.length--;
    return keys ? `{${json}}` : `[${json}]`;
  }

  if (argsJson) {
    if (typeof given !== "function") return undefined;
    given = given(...(element ? [element] : []), ...JSON.parse(argsJson));
  } else if (typeof given === "function") {
    if (given.name !== "<script>") return given;
    given = given();
  }
  return write(await given) ?? "null";
}
