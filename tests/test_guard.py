"""A guard that is left over, late or overtaken never makes lost input pass for done."""

import json

import pytest

from harness import RUNS_OUT, eventually, fails

COUNTER = "<button onclick='clicks++'>Go</button><script>clicks = 0</script>"
FRAME = "<iframe srcdoc='<b>In</b>'></iframe>"
CORNER = {"guard": "click", "point": {"x": 500, "y": 500}, "steps": [], "deadline": 0}


def open_in_plain_world(tab, url):
    """The page script will go into a plain world, as when the extension's own is slow to appear.

    Gives a function that evaluates there.
    """
    tab.navigate("about:blank")
    frame = tab.command("Page.navigate", {"url": url})["frameId"]
    eventually(lambda: tab.evaluate("location.href + document.readyState") == url + "complete")
    world = tab.command("Page.createIsolatedWorld", {"frameId": frame, "worldName": "tabwire"})
    where = {"contextId": world["executionContextId"], "awaitPromise": True}
    return lambda code: tab.command("Runtime.evaluate", {"expression": code, **where})["result"]


def script_call(name, **args):
    return f"tabwire.call({json.dumps(json.dumps([name, args]))})"


def test_a_guard_that_a_dead_service_left_in_another_world_stops_no_click(rig, site):
    home = rig()
    home.launch()
    tab = home.connect(retry_for=60)
    in_world = open_in_plain_world(tab, site.page(COUNTER + "<p>Elsewhere</p>" + FRAME))
    tab.click("p")
    tab.click("iframe >> b")
    # This is what a service leaves that dies between aiming and clicking.
    assert "ok" in json.loads(in_world(script_call("aim", id=99, **CORNER))["value"])
    home.kill(home.service_pid)

    tab.click("button")
    assert tab.evaluate("clicks") == 1


@pytest.mark.parametrize(
    ("step", "reason", "value"),
    [(["click", "#x"], "TIMEOUT", ""), (["type", "#x", "ab"], "NOT_POSSIBLE", "a")],
)
def test_input_that_was_stopped_for_being_late_is_not_ok(tab, site, step, reason, value):
    in_world = open_in_plain_world(tab, site.page("<input id=x onclick='value += 1'>"))
    # The deadline passes in the page before the service notices, as on an overloaded machine.
    in_world("onpointermove = onkeyup = () => (Date.now = () => Infinity)")
    with fails(reason):
        getattr(tab, step[0])(*step[1:], timeout=RUNS_OUT)
    assert tab.evaluate("x.value") == value


def test_the_aim_of_a_cancelled_call_does_not_take_the_next_calls_guard(tab, site):
    url = site.page(FRAME + "<p style='margin-bottom: 3000px'>Near</p>" + COUNTER)
    in_world = open_in_plain_world(tab, url)
    tab.click("p")
    # This one scrolls, and so waits for the page to draw.
    far = {"guard": "click", "steps": [{"kind": "css", "value": "button"}], "tries": 0}
    both = script_call("aim", id=1, **far), script_call("aim", id=2, **CORNER)
    in_world(f"Promise.all([{', '.join(both)}])")
    assert json.loads(in_world(script_call("disarm", id=2))["value"])["ok"]["id"] == 2
