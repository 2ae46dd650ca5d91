// The work that the tools are compared on, and the proof that each step had its effect.
import assert from "node:assert/strict";

import { timed } from "./measure.js";

/**
 * `n` is a number that no other step has.
 * @typedef {import("../tools/index.js").Tool} Tool
 * @typedef {object} Row
 * @property {string} label
 * @property {number} [goal] At least this many times the speed of the fastest peer. Only the rows
 *   that have one are in the mean.
 * @property {string} page
 * @property {number} steps In one turn.
 * @property {(tool: Tool, n: number) => Promise<unknown>} [prepare] Not timed.
 * @property {(tool: Tool, n: number) => Promise<any>} step
 * @property {(tool: Tool) => Promise<unknown>} [look] Not timed. Stands for the step's result.
 * @property {(result: any, n: number, previous: any) => boolean} [right] Judges the step's result.
 * @property {(n: number) => string[]} [seen] What the page must have logged for the step.
 */

export const FORM = "bench/form.html";
const KEYS = "the quick brown fox jumps over a lazy dog";

/** Gives any page the two buttons of the form, and their log. */
const ADD_BUTTONS = `void (window.log ??= (() => {
  document.querySelector("h1").insertAdjacentHTML("afterend", "<button id=b0>0</button><button id=b1>1</button>");
  addEventListener("click", (event) => event.isTrusted && log.push("click #" + event.target.id));
  return [];
})())`;

/** @param {number} n */
const button = (n) => `#b${n % 2}`;

/** @type {(tool: Tool, n: number) => Promise<unknown>} */
const retitle = (tool, n) =>
  tool.evaluate(`document.querySelector("h1").textContent = "Take ${n}."`);

/** @type {(n: number) => import("../tools/index.js").Form} */
const order = (n) => ({
  fields: Array.from({ length: 8 }, (_, field) => [`#f${field}`, `answer ${field} of ${n}`]),
  plan: `p${n % 2}`,
});

/** @type {(size: string, page: string, steps: number) => Row} */
const snapshotRow = (size, page, steps) => ({
  label: `snapshot, ${size} elements`,
  goal: 4,
  page: `manual/library/${page}`,
  steps,
  prepare: retitle,
  step: (tool) => tool.snapshot(),
  // The change is near the top, and the footer shows that the page was read to its end.
  right: (text, n) => text.includes(`Take ${n}.`) && text.includes("Please donate"),
});

/** @type {Record<string, Row>} */
export const ROWS = {
  evaluate: {
    label: "evaluate",
    goal: 0.5,
    page: FORM,
    steps: 150,
    step: (tool, n) => tool.evaluate(`${n} + 1`),
    right: (sum, n) => sum === n + 1,
  },
  click: {
    label: "click",
    goal: 3,
    page: FORM,
    steps: 12,
    step: (tool, n) => tool.click(button(n)),
    seen: (n) => [`click ${button(n)}`],
  },
  hover: {
    label: "hover",
    goal: 3,
    page: FORM,
    steps: 12,
    step: (tool, n) => tool.hover(button(n)),
    seen: (n) => [`over ${button(n)}`],
  },
  fill: {
    label: "fill",
    goal: 1.3,
    page: FORM,
    steps: 24,
    step: (tool, n) => tool.fill("#f0", `Customer ${n}.`),
    seen: (n) => [`value Customer ${n}.`],
  },
  type: {
    label: `type ${KEYS.length} real keys`,
    goal: 1.4,
    page: FORM,
    steps: 6,
    prepare: (tool) => tool.evaluate(`document.querySelector("#notes").value = ""`),
    step: (tool) => tool.type("#notes", KEYS),
    seen: () => [...[...KEYS].map((key) => `key ${key}`), `value ${KEYS}`],
  },
  form: {
    label: "form: 8 fills, select, click, read",
    goal: 2,
    page: FORM,
    steps: 4,
    step: (tool, n) => tool.form(order(n)),
    right: (text, n) => text === [...order(n).fields.map(([, it]) => it), order(n).plan].join(" "),
    seen: () => ["click #send"],
  },
  screenshot: {
    label: "screenshot, PNG",
    goal: 1,
    page: FORM,
    steps: 8,
    prepare: retitle,
    step: (tool) => tool.screenshot(),
    right(bytes, _, previous = []) {
      const png = Buffer.from(bytes);
      const whole =
        png.includes("PNG") && png.readUInt32BE(16) > 1200 && png.readUInt32BE(20) > 650;
      return whole && !png.equals(Buffer.from(previous));
    },
  },
  cli: {
    label: "one CLI call, process start included",
    goal: 1,
    page: FORM,
    steps: 30,
    step: async (tool, n) => tool.cli?.(`${n} + 1`),
    right: (output, n) => Number(output) === n + 1,
  },
  snapshot: snapshotRow("2,500", "json.html", 4),
  "snapshot-large": snapshotRow("17,000", "stdtypes.html", 2),
};

/**
 * Work that has no goal, and shows what the scored rows leave out.
 * @param {(page: string) => string} url
 * @returns {Record<string, Row>}
 */
export const unscoredRows = (url) => ({
  navigate: {
    label: "navigate to a small page",
    page: FORM,
    steps: 4,
    step: (tool, n) => tool.navigate(`${url(FORM)}?${n}`),
    look: (tool) => tool.evaluate("location.search + document.readyState"),
    right: (state, n) => state === `?${n}complete`,
  },
  "snapshot-first": {
    ...ROWS.snapshot,
    label: "a document's first snapshot, 2,500 elements",
    goal: undefined,
    steps: 2,
    async prepare(tool, n) {
      await tool.navigate(`${url(ROWS.snapshot.page)}?${n}`);
      await retitle(tool, n);
    },
  },
  "click-large": {
    ...ROWS.click,
    label: "click, among 17,000 elements",
    goal: undefined,
    page: ROWS["snapshot-large"].page,
    steps: 6,
    prepare: (tool) => tool.evaluate(ADD_BUTTONS),
  },
  "evaluate-object": {
    label: "evaluate, giving an object",
    page: FORM,
    steps: 50,
    step: (tool, n) => tool.evaluate(`({ sums: [${n} + 1] })`),
    right: (result, n) => result.sums[0] === n + 1,
  },
});

/** @type {WeakMap<Tool, number>} */
const stepsTaken = new WeakMap();

/**
 * Times steps back to back and checks them afterwards, since a check between two steps would use
 * up part of the wait for the next frame, and flatter the tools that have one.
 * @param {Tool} tool
 * @param {Row} row
 * @param {number} count
 */
export async function turn(tool, row, count) {
  const first = stepsTaken.get(tool) ?? 0;
  stepsTaken.set(tool, first + count);
  /** @type {{ n: number, ms: number, result: unknown }[]} */
  const steps = [];
  for (let n = first; n < first + count; n++) {
    await row.prepare?.(tool, n);
    const { ms, result } = await timed(() => row.step(tool, n));
    steps.push({ n, ms, result: row.look ? await row.look(tool) : result });
  }

  // Without the focus no caret blinks, so that the browser rests while the others have their turn.
  /** @type {string[]} */
  const log = await tool.evaluate("(document.activeElement.blur(), window.log?.splice(0) ?? [])");
  const wanted = steps.flatMap(({ n }) => row.seen?.(n) ?? []);
  const seen = log.filter((entry) => wanted.includes(entry));
  assert.deepEqual(seen, wanted, `the page saw ${seen.length} of ${wanted.length}: ${log}`);
  for (const [place, { n, result }] of steps.entries()) {
    const right = row.right?.(result, n, steps[place - 1]?.result) ?? true;
    assert(right, `a wrong result: ${String(result).slice(0, 80)}`);
  }
  return steps.map(({ ms }) => ms);
}
