// The icon's badge, which says what tabwire is doing without the popup being open.

import { controls, loaded } from "./controls.js";

const LOOKS = {
  paused: { text: "II", color: "#64748b", title: "tabwire is paused" },
  asking: { text: "?", color: "#b45309", title: "tabwire is waiting for you" },
  driving: { text: "ON", color: "#15803d", title: "tabwire is driving a tab" },
  idle: { text: "", color: "#64748b", title: "tabwire" },
};

const activity = { asking: false, driving: false };

/** @type {keyof typeof LOOKS | undefined} */
let shown;

/** @param {Partial<typeof activity>} [change] */
export async function updateBadge(change) {
  Object.assign(activity, change);
  await loaded;
  const busy = activity.asking ? "asking" : activity.driving ? "driving" : "idle";
  const look = controls.paused ? "paused" : busy;
  if (look === shown) return;
  const { text, color, title } = LOOKS[(shown = look)];
  await Promise.all([
    chrome.action.setBadgeText({ text }),
    chrome.action.setBadgeBackgroundColor({ color }),
    chrome.action.setTitle({ title }),
  ]);
}
