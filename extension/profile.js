// Who this browser profile is, as the service is told on connecting.

import { controls, loaded } from "./controls.js";

/** Goes up when the service and the extension can no longer understand each other. */
const PROTOCOL = 3;

/**
 * A random id that is kept in a storage area.
 * @param {chrome.storage.StorageArea} area
 * @returns {Promise<string>}
 */
async function idIn(area) {
  const { id = crypto.randomUUID() } = await area.get("id");
  await area.set({ id });
  return /** @type {string} */ (id);
}

const ids = Promise.all([idIn(chrome.storage.local), idIn(chrome.storage.session)]);

/**
 * Remembers that a tab's id changed, as on a discard, in case the service is not there to hear.
 * @param {number} oldId
 * @param {number} newId
 */
export function noteReplacedTab(oldId, newId) {
  return chrome.storage.session.set({ [`replaced ${oldId}`]: [oldId, newId] });
}

/** Each tab's CDP target id. */
export async function targetIds() {
  const targets = await chrome.debugger.getTargets();
  return Object.fromEntries(targets.filter((t) => t.tabId).map((t) => [t.tabId, t.id]));
}

/** The first message on a link. */
export async function hello() {
  const [profile, run] = await ids;
  const stored = Object.entries(await chrome.storage.session.get(null));
  const targets = await targetIds();
  const focused = (await chrome.windows.getAll()).find((window) => window.focused);
  /** @type {{brand: string, version: string}[]} */
  const brands = /** @type {any} */ (navigator).userAgentData.brands;
  const named = brands.find(({ brand }) => !/^(Not.|Chromium)/.test(brand));
  const [tabs] = await Promise.all([chrome.tabs.query({}), loaded]);
  return {
    protocol: PROTOCOL,
    version: chrome.runtime.getManifest().version,
    profile,
    run,
    product: named ?? brands.find(({ brand }) => brand === "Chromium"),
    replaced: stored.filter(([key]) => key.startsWith("replaced ")).map(([, pair]) => pair),
    targets,
    focusedWindow: focused?.id,
    controls,
    // While paused, the service learns only which tabs there are, so that they keep their ids.
    tabs: controls.paused ? tabs.map(({ id, windowId }) => ({ id, windowId })) : tabs,
  };
}
