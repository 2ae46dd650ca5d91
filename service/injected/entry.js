// The one way in: runs a command and puts its outcome into JSON.

/**
 * @param {string} name
 * @param {unknown} args
 * @param {number | null} [nextRef] The tab's next unused ref, if this call may mint refs.
 * @returns {Promise<string>}
 */
async function call(name, args, nextRef) {
  const mints = typeof nextRef === "number";
  if (mints) beginMinting(nextRef);
  /** @type {Record<string, unknown>} */
  let reply;
  try {
    reply = { ok: (await COMMANDS[name](args)) ?? null };
  } catch (error) {
    reply =
      error instanceof Halt
        ? error.reply
        : { fail: "INTERNAL", message: `the page script's ${name} failed: ${error}` };
  }
  if (mints) reply.nextRef = endMinting();
  return JSON.stringify(reply);
}
