// agent-browser, through its daemon's socket: a line of JSON per command, as its own CLI sends.
import { globSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { CHROMIUM, ROOT, defer, newHome, run } from "../lib/processes.js";

// The native program, without the Node script that npm puts in front of it.
const PROGRAMS = "bench/node_modules/@agent-browser/cli-*/bin/agent-browser";

/** @returns {Promise<import("./index.js").Tool>} */
export async function agentBrowser() {
  const program = join(ROOT, globSync(PROGRAMS, { cwd: ROOT })[0] ?? PROGRAMS);
  const home = await newHome();
  home.env.AGENT_BROWSER_SOCKET_DIR = home.cwd;
  // Otherwise it asks a server of Google's whether the browser is out of date.
  home.env.AGENT_BROWSER_NO_VERSION_CHECK = "1";
  defer(() => run(program, ["close"], home));
  await run(program, ["--headed", "--executable-path", CHROMIUM, "open", "about:blank"], home);

  const socket = connect(join(home.cwd, "default.sock"));
  defer(() => socket.destroy());
  const replies = createInterface(socket)[Symbol.asyncIterator]();

  /** @param {object[]} commands Go in one write. Gives the last one's data. */
  async function send(...commands) {
    socket.write(commands.map((it, id) => `${JSON.stringify({ id: `${id}`, ...it })}\n`).join(""));
    const answers = [];
    while (answers.length < commands.length)
      answers.push(JSON.parse((await replies.next()).value ?? ""));
    const failure = answers.find((answer) => !answer.success);
    if (failure) throw new Error(failure.error);
    return answers.at(-1).data;
  }

  const path = join(home.cwd, "screenshot.png");
  return {
    navigate: (url) => send({ action: "navigate", url }),
    evaluate: async (script) => (await send({ action: "evaluate", script })).result,
    click: (selector) => send({ action: "click", selector }),
    hover: (selector) => send({ action: "hover", selector }),
    fill: (selector, value) => send({ action: "fill", selector, value }),
    // Its `type` sends no key events, but its `press` does.
    type: (selector, text) =>
      send({ action: "focus", selector }, ...[...text].map((key) => ({ action: "press", key }))),
    async form({ fields, plan }) {
      const { text } = await send(
        ...fields.map(([selector, value]) => ({ action: "fill", selector, value })),
        { action: "select", selector: "#plan", values: plan },
        { action: "click", selector: "#send" },
        { action: "gettext", selector: "#sent" },
      );
      return text;
    },
    screenshot: () => send({ action: "screenshot", path }).then(() => readFileSync(path)),
    snapshot: async () => (await send({ action: "snapshot" })).snapshot,
    cli: (expression) => run(program, ["eval", expression], home),
  };
}
