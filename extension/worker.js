// The service worker: wires Chrome's events and the service's calls to the link.

import { detach, noteAttachment } from "./attachments.js";
import { updateBadge } from "./badge.js";
import { expectsReply, releaseAll, relay } from "./calls.js";
import { controls, enableWindow, onControlsChanged } from "./controls.js";
import { Link } from "./link.js";
import { noteReached, reachesOurPage } from "./own-pages.js";
import { servePopup } from "./panel.js";
import { hello, noteReplacedTab } from "./profile.js";
import { withdrawAll } from "./questions.js";
import { watchdog } from "./watchdog.js";

async function letGo() {
  void withdrawAll();
  await releaseAll();
}

const link = new Link({
  async onOpen(outbox) {
    // A worker that was killed leaves its attachments behind.
    await letGo();
    outbox.start(await hello());
  },
  onCalls: relay,
  onClose: letGo,
});

onControlsChanged((wasPaused) => {
  void updateBadge();
  if (wasPaused && !controls.paused) return link.reconnect();
  link.outbox?.now({ m: "controls", p: controls });
  if (controls.paused) void letGo();
});
chrome.runtime.onConnect.addListener((port) => servePopup(port, link));
chrome.windows.onRemoved.addListener((windowId) => {
  if (controls.windows.includes(windowId)) enableWindow(windowId, false);
});

chrome.debugger.onEvent.addListener((source, method, params) => {
  if (controls.paused) return;
  if (reachesOurPage(method, params)) {
    noteReached(source.tabId ?? 0);
    detach(source.tabId).catch(() => {});
    return tell("detached", { tabId: source.tabId }, source.tabId);
  }
  const event = { t: source.tabId, s: source.sessionId, m: method, p: params };
  if (isAwaited(method, params) && !expectsReply(source.tabId))
    link.outbox?.now(event, source.tabId);
  else link.outbox?.event(event);
});

chrome.debugger.onDetach.addListener(({ tabId }, reason) => {
  noteAttachment(tabId, false);
  tell("detached", { tabId, reason }, tabId);
});

/**
 * Whether a call is likely to be waiting for this event, and for no reply.
 * @param {string} method
 * @param {any} params
 */
function isAwaited(method, params) {
  if (method === "Page.lifecycleEvent") return ["DOMContentLoaded", "load"].includes(params.name);
  // Chrome can acknowledge input before the page script's report of it arrives.
  return method === "Runtime.bindingCalled" && params.name === "tabwireReport";
}

/**
 * Tells the service of a change in the browser.
 * @param {string} kind
 * @param {object} details
 * @param {number} [tabId] The tab whose waiting events go first.
 */
function tell(kind, details, tabId) {
  if (!controls.paused) link.outbox?.now({ m: kind, p: details }, tabId);
}

chrome.tabs.onCreated.addListener((tab) => tell("tab", tab));
chrome.tabs.onUpdated.addListener((tabId, _change, tab) => tell("tab", tab, tabId));
chrome.tabs.onAttached.addListener(async (tabId) => tell("tab", await chrome.tabs.get(tabId)));
chrome.tabs.onActivated.addListener((active) => tell("activated", active));
chrome.tabs.onRemoved.addListener((tabId) => tell("removed", { tabId }, tabId));
chrome.tabs.onReplaced.addListener((tabId, oldTabId) => {
  tell("replaced", { tabId, oldTabId }, oldTabId);
  void noteReplacedTab(oldTabId, tabId);
});
chrome.windows.onFocusChanged.addListener((windowId) => tell("focused", { windowId }));
// A tab's own `openerTabId` names the tab in front, not the one that opened it.
chrome.webNavigation.onCreatedNavigationTarget.addListener((opened) =>
  tell("popup", opened, opened.sourceTabId),
);
// Without the costly Network domain, CDP does not say why a page failed to load.
chrome.webNavigation.onErrorOccurred.addListener(({ tabId, frameId, error }) => {
  if (frameId === 0) tell("failed", { tabId, reason: error }, tabId);
});

// Each of these starts a worker that is not running, which connects as it loads.
chrome.runtime.onStartup.addListener(() => link.connect());
chrome.alarms.onAlarm.addListener(() => link.connect());

// Raw CDP can run code in the content-script world, which must not reach our settings.
void chrome.storage.local.setAccessLevel({ accessLevel: "TRUSTED_CONTEXTS" }).catch(() => {});
watchdog(false);
void updateBadge();
link.connect();
