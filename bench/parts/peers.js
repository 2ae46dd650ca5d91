// tabwire beside its peers: the same rows on the same pages, in turns.
import { chart } from "../lib/chart.js";
import { asError, choose, geometricMean, interleave, median, turns } from "../lib/measure.js";
import { bounded } from "../lib/processes.js";
import { figure, judge, spread } from "../lib/report.js";
import { ROWS, turn, unscoredRows } from "../lib/rows.js";
import { TOOLS } from "../tools/index.js";

const MEAN_GOAL = 2;

/** @param {number} ratio */
const multiple = (ratio) => (Number.isFinite(ratio) ? `${figure(ratio)}×` : "");

/** @type {import("../main.js").Part} */
export async function peers({ quick, site, ...only }) {
  const names = choose(Object.keys(TOOLS), only.tools);
  const work = { ...ROWS, ...unscoredRows(site.url) };
  const chosen = choose(Object.keys(work), only.rows);
  /** @type {Record<string, import("../tools/index.js").Tool | Error>} */
  const tools = {};
  for (const name of names) tools[name] = await TOOLS[name]().catch(asError);

  const rows = [];
  const unscored = [];
  const sizes = [];
  /** @type {Parameters<typeof chart>[0]} */
  const bars = [];
  for (const key of chosen) {
    const row = work[key];
    console.error(`peers: ${row.label}`);
    const able = names.filter((name) => {
      return key !== "cli" || tools[name] instanceof Error || tools[name].cli;
    });
    const { samples, trips, chars } = await compare(able, tools, row, { quick, site });
    const { tabwire, ...others } = samples;
    // A peer that failed may have been the fastest, so the row then has no ratio.
    const best = Math.min(...Object.values(others).map(median));
    const ratio = best / median(tabwire);
    const cells = names.map((name) => (samples[name] ? spread(samples[name]) : ""));
    const line = [row.label, ...cells, figure(median(trips))];
    if (!row.goal) {
      unscored.push([...line, multiple(ratio)]);
      continue;
    }
    rows.push([...line, ...judge(ratio, "at least", row.goal)]);
    if (Number.isFinite(ratio)) bars.push({ label: row.label, ratio, goal: row.goal });
    if (key.startsWith("snapshot")) {
      const share = judge((100 * chars.tabwire) / chars.playwright, "at most", 60, "%");
      sizes.push([row.label, ...names.map((name) => figure(chars[name])), ...share]);
    }
  }

  const ratio = geometricMean(bars.map((bar) => bar.ratio));
  const all = Object.keys(ROWS).length;
  const label = `geometric mean${bars.length < all ? ` of ${bars.length} of the ${all} rows` : ""}`;
  const mean = bars.length < all ? [multiple(ratio), "", ""] : judge(ratio, "at least", MEAN_GOAL);
  rows.push([`**${label}**`, ...names.map(() => ""), "", ...mean]);
  const head = ["Work", ...names, "Round trips", "Times the fastest peer"];
  const times = {
    caption: "Median ms, with the 95th percentile in brackets. Round trips are tabwire's.",
    head: [...head, "Goal", "Met"],
    rows,
    note: turns.busy ? `${turns.busy} of ${turns.all} turns began on a busy machine.` : "",
    chart: bars.length ? chart([...bars, { label, ratio, goal: MEAN_GOAL }]) : "",
  };
  const sizesHead = ["Page", ...names, "Of Playwright's", "Goal", "Met"];
  return [
    times,
    { caption: "Characters in a snapshot.", head: sizesHead, rows: sizes },
    { caption: "Work that has no goal and is not in the mean.", head, rows: unscored },
  ].filter((table) => table.rows.length);
}

/**
 * @param {string[]} names
 * @param {Record<string, import("../tools/index.js").Tool | Error>} tools
 * @param {import("../lib/rows.js").Row} row
 * @param {import("../main.js").Options} options
 */
async function compare(names, tools, row, { quick, site }) {
  const steps = quick ? 2 : row.steps;
  /** @type {number[]} */
  const trips = [];
  /** @type {Record<string, number>} */
  const chars = {};
  /** @type {import("../lib/rows.js").Row} */
  const counted = {
    ...row,
    prepare: undefined,
    async step(tool, n) {
      await row.prepare?.(tool, n);
      const before = (await tool.roundTrips?.()) ?? NaN;
      const result = await row.step(tool, n);
      if (tool.roundTrips) trips.push((await tool.roundTrips()) - before);
      chars[names.find((name) => tools[name] === tool) ?? ""] = result?.length;
      return result;
    },
  };

  const warm = new Set();
  const plan = { rounds: quick ? 1 : 5, calm: !quick };
  const samples = await interleave(names, plan, async (name) => {
    const tool = tools[name];
    if (tool instanceof Error) throw tool;
    if (!warm.has(name)) {
      warm.add(name);
      await bounded(tool.navigate(site.url(row.page)));
      // The warm-up is not timed, so it can count round trips and characters.
      await bounded(turn(tool, counted, Math.max(steps, tool.roundTrips ? 3 : 1)), 120);
    }
    return bounded(turn(tool, row, steps), 120);
  });
  return { samples, trips, chars };
}
