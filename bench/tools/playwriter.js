// playwriter: its build of Playwright, through its relay and its extension.
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { WebSocket } from "ws";

import { ROOT, bounded, defer, newHome, start, startBrowser, until } from "../lib/processes.js";
import { freePort } from "../lib/site.js";
import { drive } from "./playwright.js";

const PACKAGE = join(ROOT, "bench/node_modules/playwriter/dist");

/** Starts the relay and a browser with the extension, and gives the relay's CDP address. */
async function startRelay() {
  const [home, port] = [await newHome(), await freePort()];
  const script = join(ROOT, "bench/tools/playwriter-relay.js");
  await start(process.execPath, [script, PACKAGE, `${port}`], home).line(/^ready$/);

  // The extension's port is set when it is built, so a copy gets ours.
  const extension = join(home.cwd, "extension");
  cpSync(join(PACKAGE, "extension"), extension, { recursive: true });
  const worker = join(extension, "background.js");
  writeFileSync(worker, readFileSync(worker, "utf8").replaceAll("19988", `${port}`));
  startBrowser(home, [`--load-extension=${extension}`, "about:blank"]);
  await until("playwriter's extension", async () => {
    return (await (await fetch(`http://127.0.0.1:${port}/extension/status`)).json()).connected;
  });
  return `ws://127.0.0.1:${port}/cdp/bench`;
}

export async function playwriter() {
  const { getChromium } = await import(join(PACKAGE, "playwright-import.js"));
  const browser = await (await getChromium()).connectOverCDP(await startRelay());
  defer(() => browser.close());
  // The tab that the relay opens by itself sometimes never comes.
  const page = await bounded(browser.contexts()[0].newPage());
  await page.bringToFront();
  // Its own snapshot reads Chrome's accessibility tree, and is slower than this one.
  return drive(page, async () => (await page._snapshotForAI()).full);
}

/** Raw CDP on the relay's tab, with no Playwright in the way. */
export async function relayCommands() {
  const socket = new WebSocket(await startRelay(), { perMessageDeflate: false });
  defer(() => socket.close());
  await once(socket, "open");
  /** @type {Map<number, (reply: any) => void>} */
  const waiting = new Map();
  let [lastId, sessionId] = [0, undefined];
  socket.on("message", (data) => {
    const message = JSON.parse(String(data));
    if (message.method === "Target.attachedToTarget") sessionId ??= message.params.sessionId;
    waiting.get(message.id)?.(message);
    waiting.delete(message.id);
  });

  /** @type {import("../lib/service.js").Session["command"]} */
  const command = (method, params) =>
    new Promise((resolve, reject) => {
      waiting.set(++lastId, ({ result, error }) =>
        error ? reject(error.message) : resolve(result),
      );
      socket.send(JSON.stringify({ id: lastId, sessionId, method, params }));
    });
  const attach = { autoAttach: true, waitForDebuggerOnStart: false, flatten: true };
  await bounded(command("Target.setAutoAttach", attach));
  await until("playwriter's tab", () => sessionId);
  return command;
}
