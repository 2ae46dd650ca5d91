// The things that only `chrome.scripting` can do to a tab's frames.

/**
 * Makes the content-script world exist, where CDP can then reach it: in the main frame by running
 * a file of this folder, or else in every frame.
 * @param {number} tabId
 * @param {string} [file]
 * @returns {Promise<boolean>} Whether the file was there, and ran to its end.
 */
export async function prepareWorlds(tabId, file) {
  if (file) {
    const injection = { target: { tabId }, files: [file], injectImmediately: true };
    const results = await chrome.scripting.executeScript(injection).catch(() => []);
    if (results[0]?.result === true) return true;
  }
  await inEveryFrame(tabId, () => {});
  return false;
}

/**
 * Removes other extensions' frames, since Chrome lets nobody debug a tab that has one.
 * @param {number} tabId
 * @returns {Promise<string[]>} The ids of those extensions.
 */
export async function removeForeignFrames(tabId) {
  const results = await inEveryFrame(tabId, async () => {
    /** @type {Map<HTMLElement, Promise<string>>} */
    const leaving = new Map();
    /**
     * A frame that is removed on its way into the extension's process stays in Chrome's own tree
     * until the page is left, and nobody can debug the tab. So it is emptied first.
     * @param {HTMLElement} element
     */
    const remove = async (element) => {
      const { contentWindow } = /** @type {HTMLIFrameElement} */ (element);
      await new Promise((resolve) => {
        element.addEventListener("load", resolve, { once: true });
        setTimeout(resolve, contentWindow ? 2000 : 0);
        contentWindow?.location.replace("about:blank");
      });
      element.remove();
      leaving.delete(element);
    };
    /** @param {Node} start */
    const sweep = (start) => {
      const roots = [start];
      for (const root of roots) {
        if (!(root instanceof Element)) watcher.observe(root, WATCHED);
        const inside = /** @type {Element} */ (root).querySelectorAll?.("*") ?? [];
        for (const element of [root, ...inside]) {
          if (!(element instanceof HTMLElement)) continue;
          const shadow = chrome.dom.openOrClosedShadowRoot(element);
          if (shadow) roots.push(shadow);
          if (!/^(iframe|frame|embed|object)$/.test(element.localName)) continue;
          const address = element.getAttribute("src") ?? element.getAttribute("data") ?? "";
          const id = /^chrome-extension:\/\/([^/]+)/i.exec(address)?.[1];
          if (!id || leaving.has(element)) continue;
          leaving.set(
            element,
            remove(element).then(() => id),
          );
        }
      }
    };
    // Attaching gives the page the focus back, at which a password manager adds its frame again.
    const signal = AbortSignal.timeout(30_000);
    /** @type {EventTarget | null} */
    let refocused = document.activeElement;
    /** @param {FocusEvent} event */
    const onFocus = (event) => {
      // A field is still the active one as it blurs only if the whole page is losing the focus.
      if (event.type === "blur") refocused = document.activeElement;
      else if (event.target === refocused) event.stopImmediatePropagation();
    };
    for (const type of /** @type {const} */ (["blur", "focus", "focusin"])) {
      addEventListener(type, onFocus, { capture: true, signal });
    }
    const WATCHED = { subtree: true, childList: true, attributeFilter: ["src"] };
    const watcher = new MutationObserver((records) => {
      for (const { type, target, addedNodes } of records) {
        for (const node of type === "attributes" ? [target] : addedNodes) {
          if (node instanceof Element) sweep(node);
        }
      }
    });
    signal.onabort = () => watcher.disconnect();
    sweep(document);
    return Promise.all(leaving.values());
  });
  return results.flatMap(({ result }) => result ?? []);
}

/**
 * The media type of what a tab shows, which may be a viewer that cannot be debugged.
 * @param {number} tabId
 */
export async function contentType(tabId) {
  const results = await inEveryFrame(tabId, () => document.contentType);
  return results.find(({ frameId }) => frameId === 0)?.result ?? "";
}

/**
 * Has the page script take back what it changed, in a tab that the debugger has left.
 * @param {number} tabId
 * @param {string} [id] Every change, if not given.
 */
export async function undoChanges(tabId, id = "") {
  // A page's frame named `tabwire` is an inherited global, and reading from it may throw.
  const undo = (/** @type {string} */ change) =>
    Object.getOwnPropertyDescriptor(globalThis, "tabwire")?.value.undo(change);
  await inEveryFrame(tabId, undo, id);
}

/**
 * @template T
 * @param {number} tabId
 * @param {(argument: string) => T} func
 */
function inEveryFrame(tabId, func, argument = "") {
  const target = { tabId, allFrames: true };
  return chrome.scripting.executeScript({
    target,
    func,
    args: [argument],
    injectImmediately: true,
  });
}
