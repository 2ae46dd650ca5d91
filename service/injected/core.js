// What every other file builds on: the table of commands, and the ways for one to stop early.

/**
 * The commands that the service can call, by name.
 * @type {Record<string, (args: any) => unknown>}
 */
const COMMANDS = {};

/** Thrown to end a command with a reply other than `ok`. */
class Halt {
  /** @param {Record<string, unknown>} reply */
  constructor(reply) {
    this.reply = reply;
  }
}

/**
 * Asks the service to try again later. `why` ends up in the error if time runs out.
 * @param {string} why
 * @returns {never}
 */
function waitFor(why) {
  throw new Halt({ wait: why });
}

/**
 * Ends the call for good.
 * @param {string} reason A name from errors.proto.
 * @param {string} message
 * @returns {never}
 */
function fail(reason, message) {
  throw new Halt({ fail: reason, message });
}

/**
 * Sends a message at once, through a CDP binding, and tells whether this world has that.
 * @param {string} message
 */
function tellService(message) {
  const binding = Object.getOwnPropertyDescriptor(globalThis, "tabwireReport")?.value;
  binding?.(message);
  return binding !== undefined;
}

/**
 * A set of the words in `list`.
 * @param {string} list
 */
function words(list) {
  return new Set(list.trim().split(/\s+/));
}

/**
 * Remembers what `compute` gave for each key until the running script yields, which is as long
 * as the page cannot have changed.
 * @template K, V
 * @param {(key: K) => V} compute
 * @returns {(key: K) => V}
 */
function cachedForNow(compute) {
  /** @type {Map<K, V>} */
  const cache = new Map();
  return (key) => {
    let value = cache.get(key);
    if (value === undefined) {
      if (!cache.size) queueMicrotask(() => cache.clear());
      cache.set(key, (value = compute(key)));
    }
    return value;
  };
}
