"""Runs the real binary and a real Chromium for the tests. The fixtures are in conftest.py.

    def test_a_click_reaches_the_button(page: Page) -> None:
        tab = page("<button onclick='window.clicked = event.isTrusted'>Go</button>")
        tab.click("button")
        assert tab.evaluate("window.clicked") is True

Fixtures:
    browser: a `tabwire.Browser` on the service and the browser that all tests share.
    tab:     a handle on a fresh session, closed after the test. `navigate` opens its first tab.
    page:    `page(html)` navigates `tab` to that HTML and returns `tab`.
    site:    this test's own web server; see `Site`.
    shared:  the `Rig` behind `browser`, for its CLI, address and token. Never stop or alter it.
    rig:     `rig(config)` makes a `Rig` with its own home, in which nothing runs yet.
    relay:   `relay(address)` makes a `Relay`, a TCP hop whose connections a test can cut.
    port:    `port(host)` reserves a `HOST:PORT`, which refuses connections until a server takes it.

Opening a tab costs more than most tests do. In a file marked `same_tab`, one session and its tab
pass from test to test, and each loads its own page. Mark a test there `own_tab` if it needs a new
tab, or leaves more than a page behind: another tab, an emulation, an open dialog.

`eventually(check)` polls for a condition, and `fails(reason)` expects a `tabwire.Error`. A call
that should time out and say why gets `timeout=RUNS_OUT`.
The binary is `TABWIRE_BIN`, or else target/debug/tabwire. A test has 180 s (`pytest.mark.timeout`).
"""

from collections.abc import Callable

from harness.checks import RUNS_OUT, eventually, fails
from harness.doors import Http, server_sent
from harness.relay import Relay
from harness.rig import BINARY, ROOT, Process, Rig
from harness.site import Reply, Request, Site
from tabwire import Browser

type Page = Callable[[str], Browser]
type MakeRig = Callable[..., Rig]
type MakePort = Callable[..., str]
type MakeRelay = Callable[[str], Relay]

__all__ = [
    "BINARY",
    "ROOT",
    "RUNS_OUT",
    "Http",
    "MakePort",
    "MakeRelay",
    "MakeRig",
    "Page",
    "Process",
    "Relay",
    "Reply",
    "Request",
    "Rig",
    "Site",
    "eventually",
    "fails",
    "server_sent",
]
