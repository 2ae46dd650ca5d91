// Sends long text in pieces, so that Chrome's processes carry it side by side.

/**
 * Text, the name of text that was sent ahead, or a frame to fill in.
 * @typedef {string | {piece: string} | {frame: number, indent: number}} Part
 */

/** Carrying this much text takes Chrome a few times as long as an empty message does. */
const PIECE_CHARS = 24_000;

const MAX_TEXT_CHARS = 64_000_000;

/**
 * Starts text on its way to the service while the rest is still being written.
 * @param {string} text
 * @returns {Part}
 */
function sendAhead(text) {
  const piece = `${Math.random()}`;
  return tellService(`piece ${piece} ${text}`) ? { piece } : text;
}

/** @param {string} text A document's, which is refused if it is too long. */
function withinLimit(text) {
  if (text.length <= MAX_TEXT_CHARS) return text;
  return fail("TOO_LARGE", "the text is past the limit of 64 million characters; give a selector");
}

/**
 * A finished text as parts, of which all but the last are on their way.
 * @param {string} text
 * @returns {Part[]}
 */
function inPieces(text) {
  const size = 2 * PIECE_CHARS;
  const parts = [];
  let rest = text.toWellFormed();
  while (rest.length > size) {
    const end = /[\ud800-\udbff]/.test(rest[size - 1]) ? size - 1 : size;
    parts.push(sendAhead(rest.slice(0, end)));
    rest = rest.slice(end);
  }
  return [...parts, rest];
}
