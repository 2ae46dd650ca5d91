"""What takes the debugger off a tab: the person, another extension, a discard, a browser page."""

import json
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import eventually, fails
from harness.display import new_display

COUNTER = "<input><button onclick='clicks++'>Go</button><script>clicks = 0</script>"
# Brings the other extension's frame just after input, and is busy until the debugger has left.
INTRUDE = """<script>intrude = () => setTimeout(() => {
    dispatchEvent(new Event("menu"));
    for (const end = Date.now() + 700; Date.now() < end; );
}, 10)</script>"""

# Stands for a password manager, which puts a frame beside a field, and for the person's own hand.
OTHER_EXTENSION = {
    "manifest.json": json.dumps(
        {
            "manifest_version": 3,
            "name": "other",
            "version": "1",
            "permissions": ["tabs"],
            "background": {"service_worker": "worker.js"},
            "content_scripts": [
                {"matches": ["<all_urls>"], "js": ["content.js"], "run_at": "document_end"}
            ],
            "web_accessible_resources": [{"resources": ["menu.html"], "matches": ["<all_urls>"]}],
        }
    ),
    "menu.html": "Menu",
    "content.js": """
        function addMenu() {
          const root = document.body.appendChild(document.createElement("div")).attachShadow({mode: "closed"});
          const frame = Object.assign(document.createElement("iframe"), {src: chrome.runtime.getURL("menu.html")});
          frame.onload = () => document.title = "menu";
          root.append(frame);
        }
        if (location.hash === "#load") addMenu();
        if (location.hash === "#focus") addEventListener("focusin", addMenu);
        addEventListener("menu", addMenu);
        addEventListener("message", (event) => chrome.runtime.sendMessage(event.data));""",
    "worker.js": """chrome.runtime.onMessage.addListener(async ([order, title], {tab}) => {
          const [target] = title ? await chrome.tabs.query({title}) : [tab];
          if (order === "discard") chrome.tabs.discard(target.id, () => chrome.tabs.remove(tab.id));
          else chrome.tabs.update(target.id, {url: order});
        })""",
}


@pytest.fixture
def crowded(rig):
    """A client of a browser that has another extension."""
    home = rig()
    (home.folder / "other").mkdir()
    for name, text in OTHER_EXTENSION.items():
        (home.folder / "other" / name).write_text(text)
    home.launch(f"--load-extension={home.folder / 'other'}")
    return home.connect()


def listed(browser, tab_id):
    return next(it for it in browser.tabs() if it.tab_id == tab_id)


def test_a_page_with_another_extensions_frame_is_still_driven(crowded, site):
    url = site.page(COUNTER)
    for when in ["#load", "#focus"]:
        crowded.open_tab(url + when)
        for round in range(1, 4):
            crowded.fill("input", "someone")
            crowded.click("button")
            assert crowded.evaluate("[clicks, document.querySelector('input').value]") == [
                round,
                "someone",
            ]


def test_a_click_that_a_frame_cuts_short_is_confirmed_however_long_the_page_is_busy(crowded, site):
    crowded.open_tab(site.page(COUNTER) + "#focus")
    crowded.fill("input", "someone")
    crowded.evaluate("""() => addEventListener("focusin", () => {
        for (const end = Date.now() + 8000; Date.now() < end; );
    }, {once: true})""")
    crowded.click("button")
    assert crowded.evaluate("clicks") == 1


def test_a_frame_that_comes_after_a_refused_check_does_not_make_it_succeed(crowded, site):
    crowded.open_tab(site.page(f"<input type=checkbox onclick='intrude(); return false'>{INTRUDE}"))
    with fails("VALUE_REFUSED"):
        crowded.check("input")


def test_a_frame_that_comes_after_a_fill_does_not_make_it_fail(crowded, site):
    crowded.open_tab(site.page(f"<div contenteditable oninput='intrude()'></div>{INTRUDE}"))
    assert crowded.fill("div[contenteditable]", "two\nlines").value == "two\nlines"


@pytest.mark.parametrize("action", ["wait", "read_text", "click"])
def test_a_cross_site_frame_that_is_busy_during_the_attach_is_not_left_out(page, site, action):
    tab = page(f"<iframe src='{site.cross(site.page(COUNTER))}'></iframe>")
    (button,) = tab.find("iframe >> button").matches
    busy = "void setTimeout(() => { for (const end = Date.now() + 700; Date.now() < end; ); })"
    tab.evaluate(busy, frame="iframe")
    tab.detach()
    if action == "wait":
        with fails("TIMEOUT"):
            tab.wait(text="Go", state="hidden", timeout=1.5)
    elif action == "read_text":
        assert tab.read_text().text.strip() == "Go"
    else:
        tab.click(button.ref)
        assert tab.evaluate("clicks", frame="iframe") == 1


def test_a_discarded_tab_keeps_its_id_and_works(crowded, site):
    url = site.page(f"<title>Sleeper</title>{COUNTER}")
    sleeper = crowded.navigate(url).tab_id
    crowded.click("button")
    crowded.detach()
    helper = crowded.session("helper")
    helper.navigate(site.page(""))
    helper.evaluate("postMessage(['discard', 'Sleeper'])")
    eventually(lambda: not helper.tabs())
    assert crowded.click("button").tab_id == sleeper
    assert crowded.evaluate("[document.wasDiscarded, clicks]") == [True, 1]
    assert crowded.screenshot().width > 500
    assert not listed(crowded, sleeper).active


def test_a_stream_attaches_again_with_a_gap_after_a_browser_page(crowded, site):
    url = site.page("<script>setInterval(() => console.log('tick'), 50)</script>")
    tab_id = crowded.navigate(site.page("")).tab_id
    tab, helper = crowded.tab(tab_id), crowded.session("helper")
    helper.navigate(site.page(""))
    with tab.events("console.*") as events:
        tab.evaluate("postMessage(['chrome://version/'])")
        title = eventually(
            lambda: (
                (it := listed(crowded, tab_id)).url == "chrome://version/"
                and "Version" in it.title
                and it.title
            )
        )
        with fails("CANNOT_ATTACH", "chrome://version"):
            tab.evaluate("1")
        helper.evaluate("(order) => postMessage(order)", args=[[url, title]])
        assert next(events).cause == "detached"
        assert next(events).params["text"] == "tick"


def test_navigate_leaves_a_page_that_cannot_be_debugged(rig, site):
    home = rig()
    home.launch("chrome://version/")
    browser = home.connect()
    [theirs] = browser.tabs()
    assert browser.tab(theirs.tab_id).navigate(site.page("<title>Web</title>")).title == "Web"


@pytest.fixture
def own_display():
    """The real mouse and keyboard must find no other test's window."""
    with new_display() as name:
        yield name


def test_cancel_on_the_banner_holds_until_attach(own_display, rig, site):
    home = rig()
    home.env["DISPLAY"] = own_display
    # Without this flag, a warning about the others takes the banner's place.
    home.launch("--test-type", site.page(COUNTER))
    browser = home.connect()
    tab = browser.tab(browser.tabs()[0].tab_id)

    def press_cancel():
        keys = "mousemove 600 700 click 1 key alt+shift+a space mousemove 1399 999"
        home.run("xdotool", *keys.split())
        return not browser.tabs()[0].attached

    with tab.events("console.*") as events, ThreadPoolExecutor() as pool:
        ended = pool.submit(next, events)
        eventually(press_cancel)
        with fails("CANCELED_BY_USER"):
            ended.result()
    with fails("CANCELED_BY_USER", "attach"):
        tab.click("button")
    tab.attach()
    tab.click("button")
    assert tab.evaluate("clicks") == 1


def test_an_extension_of_another_version_is_told_its_fix(rig):
    home = rig()
    home.serve()
    hello = {
        "protocol": 0,
        "version": "0.0.1",
        "profile": "p",
        "product": {"brand": "Old", "version": "1"},
    }
    with socket.socket(socket.AF_UNIX) as host:
        host.connect(str(home.home / "browser.sock"))
        for message in [{"pid": 1, "name": ""}, hello]:
            body = json.dumps(message).encode()
            host.sendall(struct.pack("=I", len(body)) + body)
        browser = home.connect()
        eventually(lambda: browser.status().browsers)
        with fails("VERSION_MISMATCH", "0.0.1", "tabwire setup"):
            browser.navigate("about:blank")


def test_refs_survive_attaching_again_to_a_page_that_has_a_spare_world(page):
    tab = page(COUNTER)
    ref = tab.find("button").matches[0].ref
    frame = tab.command("Page.getFrameTree")["frameTree"]["frame"]["id"]
    tab.command("Page.createIsolatedWorld", {"frameId": frame, "worldName": "tabwire"})
    for _ in range(20):
        tab.detach()
        tab.click(ref)
    assert tab.evaluate("clicks") == 20


CLOSED = """<div id=host></div><script>clicks = 0
    host.attachShadow({mode: 'closed'}).innerHTML = '<button onclick="clicks++">Go</button>'
    </script>"""


@pytest.mark.parametrize("copy", ["whole", "cut short", "missing"])
def test_the_page_script_runs_whatever_became_of_its_copy(rig, site, copy):
    home = rig('log_level = "debug"')
    home.launch()
    (file,) = home.home.rglob("page-script/*.js")
    if copy == "cut short":
        file.write_bytes(file.read_bytes()[:5000])
    elif copy == "missing":
        file.unlink()
    tab = home.connect()
    tab.navigate(site.page(CLOSED))
    tab.click("text=Go")
    log = (home.home / "tabwire.log").read_text()
    assert tab.evaluate("clicks") == 1
    assert ("Runtime.evaluate" in log) == (copy != "whole")
    assert "Page.createIsolatedWorld" not in log
