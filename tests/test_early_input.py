"""Input that travels with its aim arrives once, and never after its call has ended."""

import threading
from contextlib import closing

import pytest

from harness import Rig, eventually
from tabwire.v1.action_pb2 import ActionRequest

PAGE = """<input><script>
  window.log = [];
  onclick = onkeydown = (event) => log.push(event.type);
  function stall(then) {
    const ask = new XMLHttpRequest();
    ask.open("GET", "/stall", false);
    ask.send();
    then?.();
  }
</script>"""

INPUT = {
    "click": {"click": {"selector": "input"}},
    "keydown": {"press_key": {"selector": "input", "key": "a"}},
}


@pytest.fixture(scope="module")
def browser(display):
    """A rig of this file's own, since the counters are those of the whole service."""
    with closing(Rig(display)) as rig:
        rig.launch()
        yield rig.connect()


@pytest.fixture(params=INPUT)
def event(request):
    return request.param


@pytest.fixture
def held_up(page, site, event):
    """Starts the input while the page is stalled. Gives the tab, the call and the page's release."""
    release = threading.Event()
    site.route("/stall", lambda _: str(release.wait(30)))
    tab = page(PAGE)
    session = tab.tabs()[0].session
    tab.hover("input")

    def start(then=""):
        tab.evaluate(f"void setTimeout(() => stall(() => {{ {then} }}))")
        eventually(lambda: site.seen("/stall"))
        before = tab.status().counters["browser_calls"]
        call = tab.stub.Action.future(ActionRequest(session=session, **INPUT[event]))
        # The aim, at least two input commands and the barrier.
        eventually(lambda: tab.status().counters["browser_calls"] >= before + 4)
        return tab, call, release

    yield start
    release.set()


def seen_in_the_end(tab):
    """The aim is answered before a later script, and its input arrives before a later move."""
    tab.evaluate("0")
    tab.hover("body")
    return tab.evaluate("log")


def test_a_dialog_that_opens_before_the_aim_stops_the_input(held_up):
    tab, call, release = held_up("alert()")
    release.set()
    assert "dialog" in call.exception().details()
    tab.dialog(accept=True)
    assert seen_in_the_end(tab) == []


def test_hanging_up_before_the_aim_stops_the_input(held_up):
    tab, call, release = held_up()
    call.cancel()
    eventually(lambda: not tab.status().counters["calls_in_flight"])
    # This is answered after all that the service has sent to the extension.
    tab.tabs()
    release.set()
    assert seen_in_the_end(tab) == []


def test_after_a_slow_aim_the_input_arrives_once(held_up, event):
    tab, call, release = held_up("for (const end = Date.now() + 1100; Date.now() < end; );")
    release.set()
    call.result()
    assert seen_in_the_end(tab) == [event]
