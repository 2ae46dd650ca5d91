"""Each part can die: calls end with the right status, nothing acts twice, and work resumes."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import tabwire
from harness import eventually, fails
from harness.parts import DEBUGGING_PORT, PARTS, kill_part
from tabwire.v1.action_pb2 import ActionRequest

# The server keeps the count, since a page can die with its renderer or its browser.
COUNTER = """<input><button onclick="const ask = new XMLHttpRequest();
    ask.open('GET', '/clicked?n=' + document.querySelector('input').value, false); ask.send()">Go</button>"""
LOCAL_COUNTER = "<button onclick='clicks++'>Go</button><script>clicks = 0</script>"
OUTAGES = {"NOT_SENT", "OUTCOME_UNKNOWN", "TAB_CRASHED", "TAB_NOT_FOUND", "NO_CURRENT_TAB"}


@pytest.mark.timeout(180)
@pytest.mark.parametrize("part", PARTS)
def test_work_resumes_and_no_click_counts_twice_after_a_part_is_killed(rig, site, part):
    home = rig()
    home.serve()
    launch = home.launch(DEBUGGING_PORT)
    site.route("/clicked")
    url, done, outcomes = site.page(COUNTER), threading.Event(), {}

    def work(name):
        tab, number, loaded = home.connect().session(name), 0, False
        while not done.is_set():
            number += 1
            key = f"{name}{number}"
            try:
                if not loaded:
                    loaded = tab.navigate(url, timeout=60)
                tab.fill("input", key, timeout=60)
                tab.click("button", timeout=60)
                outcomes[key] = "OK"
            except tabwire.Error as error:
                outcomes[key], loaded = error.reason, False

    def progress():
        before = set(outcomes)
        for name in "abc":
            eventually(
                lambda name=name: (
                    sum(k[0] == name and outcomes[k] == "OK" for k in set(outcomes) - before) >= 3
                ),
                60,
            )

    with ThreadPoolExecutor() as pool:
        workers = [pool.submit(work, name) for name in "abc"]
        try:
            progress()
            kill_part(home, launch, part)
            progress()
        finally:
            done.set()
        for worker in workers:
            worker.result()

    counted = [request.query["n"] for request in site.seen("/clicked")]
    assert len(counted) == len(set(counted))
    assert set(outcomes.values()) <= OUTAGES | {"OK"}
    assert {key for key, outcome in outcomes.items() if outcome == "OK"} <= set(counted)
    assert not {key for key, outcome in outcomes.items() if outcome == "NOT_SENT"} & set(counted)


@pytest.fixture
def running(rig, site):
    """A rig of its own, and a client whose session shows a counter and does not retry."""
    home = rig()
    home.launch()
    tab = home.connect(retry_for=0)
    tab.navigate(site.page(LOCAL_COUNTER))
    return home, tab


def test_calls_in_flight_end_by_whether_they_had_acted(running):
    home, tab = running
    with ThreadPoolExecutor() as pool:
        before = tab.status().counters["round_trips"]
        waiting = pool.submit(tab.click, "#never", request_id="waiting")
        # A first try takes its input along, so while it is out the click may have happened.
        eventually(lambda: tab.status().counters["round_trips"] > before + 5)
        acting = pool.submit(tab.evaluate, "document.title = 'began'; new Promise(() => {})")
        eventually(lambda: tab.tabs()[0].title == "began" or tab.tabs()[-1].title == "began")
        eventually(lambda: tab.status().counters["calls_in_flight"] == 2)
        home.kill(home.host_pid())
        with fails("NOT_SENT") as caught:
            waiting.result()
        assert caught.value.retry_after
        with fails("OUTCOME_UNKNOWN"):
            acting.result()
    # This waits for the link, and may use the id that NOT_SENT freed.
    tab.click("button", request_id="waiting")
    assert tab.evaluate("clicks") == 1


def test_a_restarted_service_keeps_sessions_tab_ids_refs_and_request_ids(running):
    home, tab = running
    ref = "@" + tab.find("button").matches[0].ref
    before = tab.click(ref, request_id="first")
    with home.connect().events("console.*") as events:
        home.kill(home.service_pid)
        assert next(events).cause == "service_restarted"
    tab = home.connect()
    with fails("OUTCOME_UNKNOWN"):
        tab.click(ref, request_id="first")
    assert tab.click(ref).tab_id == before.tab_id
    assert tab.evaluate("clicks") == 2


def test_a_stream_reports_a_lost_link_and_goes_on(running):
    home, tab = running
    with tab.events(["browser.*", "console.*"]) as events:
        home.kill(home.host_pid())
        seen = [next(events)]
        tab.evaluate("console.log('back')")
        while seen[-1].type != "console.message":
            seen.append(next(events))
    assert [it.type for it in seen[:3]] == ["browser.gone", "gap", "browser.connected"]
    assert seen[1].cause == "link_down"


def test_a_repeated_request_id_gets_the_first_outcome(page):
    tab = page(LOCAL_COUNTER)
    name = tab.tabs()[0].session
    assert (
        tab.click("button", request_id=name).cursor == tab.click("button", request_id=name).cursor
    )
    with fails("REQUEST_ID_REUSED"):
        tab.hover("button", request_id=name)
    add = {"expression": "++clicks"}
    assert [
        tab.command("Runtime.evaluate", add, request_id=name + "c")["result"]["value"] for _ in "ab"
    ] == [2, 2]
    steps = [{"click": {"selector": "button"}}, {"evaluate": {"expression": "clicks"}}]
    assert [tab.run(steps, request_id=name + "r")[1].value for _ in "ab"] == [3, 3]


def test_a_repeat_joins_a_call_whose_caller_hung_up(page):
    tab = page(LOCAL_COUNTER)
    name = tab.tabs()[0].session

    def start(request_id):
        call = tab.stub.Action.future(
            ActionRequest(session=name, request_id=request_id, click={"selector": "#late"})
        )
        eventually(lambda: tab.status().counters["calls_in_flight"])
        return call

    # Without an id, hanging up ends the call.
    start("").cancel()
    eventually(lambda: not tab.status().counters["calls_in_flight"])
    start(name).cancel()
    repeat = start(name)
    tab.evaluate("document.querySelector('button').id = 'late'")
    assert repeat.result().HasField("click")
    assert tab.evaluate("clicks") == 1


def test_our_own_timeout_arrives_before_the_grpc_deadline(page):
    tab = page("")
    with pytest.raises(grpc.RpcError) as caught:
        tab.stub.Action(
            ActionRequest(session=tab.tabs()[0].session, click={"selector": "#none"}), timeout=3
        )
    assert caught.value.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    assert "no element matches" in caught.value.details()


def test_a_frozen_browser_does_not_hold_a_call_past_its_deadline(running):
    home, tab = running
    pid = home.browser_pid()
    os.kill(pid, signal.SIGSTOP)
    try:
        with fails("TIMEOUT"):
            tab.click("button", timeout=1)
    finally:
        os.kill(pid, signal.SIGCONT)
    assert tab.evaluate("clicks") == 0


def test_without_a_browser_calls_say_what_to_do(rig):
    home = rig()
    home.serve()
    for call in [lambda it: it.tabs(), lambda it: it.navigate("about:blank")]:
        with fails("NOT_SENT", "no browser", "tabwire launch"):
            call(home.connect(retry_for=0))


@pytest.mark.parametrize("name", ["sessions.json", "browsers.json", "config.toml"])
def test_a_damaged_file_is_kept_and_named(rig, name):
    home = rig()
    (home.home / name).write_text('{"version": 1, "da')
    refused = home.cli("serve", check=False)
    assert refused.returncode
    assert name in refused.stderr
    assert (home.home / name).read_text() == '{"version": 1, "da'


@pytest.mark.parametrize("end", ["close", "crash"])
def test_a_click_whose_page_is_ended_between_press_and_release_is_not_ok(running, site, end):
    home, tab = running
    site.route("/pressed", lambda _: str(site.closing.wait()))
    tab.navigate(
        site.page("""<button onpointerdown="const ask = new XMLHttpRequest();
            ask.open('GET', '/pressed', false); ask.send()">Go</button>""")
    )
    with ThreadPoolExecutor() as pool:
        click = pool.submit(tab.click, "button")
        eventually(lambda: site.seen("/pressed"))
        tab.close_tab() if end == "close" else kill_part(home, None, "renderer")
        assert click.exception().reason in {"OUTCOME_UNKNOWN", "TAB_NOT_FOUND"}


def test_a_click_after_a_restart_does_not_get_the_verdict_of_one_before_it(rig, site):
    home = rig()
    home.launch()
    tab = home.connect(retry_for=60)
    tab.navigate(
        site.page("""<button id=a>A</button><br><button id=b onclick="clicks++"
            onmouseover="onmouseover = null; style.marginLeft = '200px'">B</button>
            <script>clicks = 0</script>""")
    )
    tab.click("#a")
    home.kill(home.service_pid)
    tab.click("#b")
    assert tab.evaluate("clicks") == 1
