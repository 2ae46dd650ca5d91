"""Events arrive in order and once, resume from a cursor, and say what was lost."""

import io
import json
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

import grpc
import pytest

from harness import eventually, fails
from harness.soak import gauges
from tabwire import Gap
from tabwire.v1.events_pb2 import StreamEventsRequest, StreamEventsResponse

LOGGED = "Runtime.consoleAPICalled"
FRAME = struct.Struct(">?I")
FLOOD = """async (count) => {
  for (let i = 0; i < count; i++) {
    console.log(i);
    if (i % 500 === 0) await new Promise((resolve) => setTimeout(resolve));
  }
}"""


def texts(events, count):
    return [it.params["text"] for it in islice(events, count)]


def curl_stream(rig, request):
    """A whole gRPC stream. Python's gRPC would spend a minute on half a million messages."""
    body = request.SerializeToString()
    done = subprocess.run(
        [
            *("curl", "-sS", "--http2-prior-knowledge", "--data-binary", "@-"),
            *("-H", "content-type: application/grpc", "--unix-socket", rig.home / "tabwire.sock"),
            *("--noproxy", "*", "http://localhost/tabwire.v1.BrowserControl/StreamEvents"),
        ],
        input=FRAME.pack(False, len(body)) + body,
        stdout=subprocess.PIPE,
        check=True,
    )
    assert done.stdout, "the stream was refused"
    frames = io.BytesIO(done.stdout)
    while head := frames.read(FRAME.size):
        yield StreamEventsResponse.FromString(frames.read(FRAME.unpack(head)[1]))


def numbers(stream, cursor, count, per_stream):
    """Reads console lines with no client's help, opening a new stream every so many."""
    seen = []
    while len(seen) < count:
        most = min(per_stream, count - len(seen))
        request = StreamEventsRequest(
            types=["console.message"], after=cursor, max_events=most, as_json=True
        )
        for message in stream(request):
            assert not message.HasField("gap"), message
            cursor = message.cursor
            if message.HasField("event"):
                seen.append(int(json.loads(message.event.params_json)["text"]))
    return seen


@pytest.mark.timeout(600)
def test_ten_subscribers_each_get_fifty_thousand_lines_once_and_in_order(rig, site):
    home = rig()
    home.launch()
    browser = home.connect()
    browser.navigate(site.page(""))
    cursor = browser.act({"evaluate": {"expression": "1"}}).cursor
    ways = [(home.connect().stub.StreamEvents, 311)] + [(partial(curl_stream, home), 50_000)] * 9
    with ThreadPoolExecutor(len(ways)) as pool:
        readers = [pool.submit(numbers, stream, cursor, 50_000, size) for stream, size in ways]
        browser.evaluate(FLOOD, args=[50_000], timeout=300)
        for reader in readers:
            assert reader.result() == list(range(50_000))


def test_a_stalled_subscriber_gets_a_gap_and_delays_nobody(rig, site):
    home = rig("event_log_bytes = 2000000")
    home.launch()
    browser = home.connect()
    browser.navigate(site.page(""))
    with (
        home.connect().events("console.message") as stalled,
        browser.events("console.message") as keen,
    ):
        for round in range(40):
            browser.evaluate(
                "(n) => { for (let i = 0; i < 10; i++) console.log(n, i, 'x'.repeat(4e4)) }",
                args=[round],
            )
            assert [text.split()[:2] for text in texts(keen, 10)] == [
                [str(round), str(i)] for i in range(10)
            ]
        gap = next(it for it in islice(stalled, 400) if isinstance(it, Gap))
        assert gap.cause == "history_gone"


def test_a_full_log_takes_about_as_much_memory_as_its_limit(rig, site):
    home = rig(f"event_log_bytes = {40 << 20}")
    home.launch()
    browser = home.connect()
    browser.navigate(site.page(""))
    before = gauges.read(browser).kibibytes
    for _ in range(120):
        browser.evaluate("for (let i = 0; i < 10; i++) console.log('x'.repeat(4e4))")
    # The tab's own last 1,000 lines take 10 MB more.
    assert 40 < (gauges.read(browser).kibibytes - before) / 1024 < 58


def test_a_replys_cursor_subscribes_without_a_race(page):
    tab = page(
        '<button onclick=\'console.warn("%s=%d", "n", 1, {a: "b"}, [null]); missing()\'>Go</button>'
    )
    cursor = tab.click("button").cursor
    line, thrown = tab.events("console.*", after=cursor, max_events=2)
    assert (line.params["level"], line.params["text"]) == ("warning", 'n=1 {a: "b"} [null]')
    assert thrown.params["text"].startswith("Uncaught ReferenceError: missing is not defined")


def test_resuming_from_before_a_domain_was_on_is_a_gap(page):
    tab = page("<body>")
    cursor = tab.click("html").cursor
    with tab.events("Network.*", after=cursor) as events:
        assert next(events).cause == "domain_off"


def test_a_session_stream_covers_later_tabs_and_their_cross_site_frames(tab, browser, site):
    frame = site.cross(site.page("<script>fetch('/from-frame')</script>"))
    url = site.page(f"<iframe src='{frame}'></iframe>")
    with tab.events(["Network.requestWillBeSent", "tab.opened"]) as events:
        other = browser.session("unrelated")
        other.navigate(site.page(""))
        other.close_session()
        tab_id = tab.navigate(url).tab_id
        opened, *requests = islice((it for it in events if "favicon" not in str(it.params)), 4)
    assert (opened.type, opened.tab_id) == ("tab.opened", tab_id)
    assert [it.params["request"]["url"] for it in requests] == [
        url,
        frame,
        site.cross("/from-frame"),
    ]
    assert requests[-1].cdp_session


def test_one_clients_disable_does_not_blind_another(page, browser, site):
    tab = page("<script>console.log('before')</script>")
    with tab.events([LOGGED, "Network.requestWillBeSent"]) as events:
        for method in ["Network.enable", "Network.disable", "Runtime.disable", "Runtime.enable"]:
            tab.command(method)
        tab.evaluate("fetch('/seen').then(() => console.log('after'))")
        request, line = islice((it for it in events if "favicon" not in str(it.params)), 2)
    assert request.params["request"]["url"] == site.url("/seen")
    assert line.params["args"][0]["value"] == "after"


def test_chromes_replay_after_a_new_attach_is_a_gap_and_not_new_events(page):
    tab = page("<script>console.log('old')</script>")
    with tab.events("console.*") as events:
        tab.detach()
        tab.evaluate("console.log('new')")
        assert next(events).cause == "detached"
        assert texts(events, 1) == ["new"]


def test_subscribing_to_everything_attaches_to_none_of_the_persons_tabs(browser):
    with browser.events(["Network.*", LOGGED]):
        assert {it.attached for it in browser.tabs() if not it.session} == {False}


def test_subscribing_changes_nothing_that_a_page_can_see(page, browser):
    tab = page("""<script>document.onvisibilitychange = () => document.title = document.visibilityState;
        setInterval(() => console.log(document.visibilityState), 50)</script>""")
    tab.detach()
    eventually(lambda: tab.tabs()[0].title == "hidden")
    with browser.tab(tab.tabs()[0].tab_id).events("console.*") as events:
        assert texts(events, 1) == ["hidden"]


def test_our_own_events_follow_a_tab_to_its_end(page, browser, site):
    tab = page("")
    handle, url = browser.tab(tab.tabs()[0].tab_id), site.page("")
    seen = []
    with handle.events(["tab.*", "dialog.*"]) as events, fails("TAB_NOT_FOUND", "closed"):
        tab.navigate(url)
        tab.evaluate("alert('Hi')")
        tab.dialog(accept=True)
        with fails("TAB_CRASHED"):
            tab.command("Page.crash")
        tab.close_tab()
        seen.extend(events)
    kinds = [it.type for it in seen if it.type != "tab.detached"]
    assert kinds == ["tab.navigated", "dialog.opened", "dialog.closed", "tab.crashed", "tab.closed"]
    assert (seen[0].params["url"], seen[1].params["message"]) == (url, "Hi")


def test_a_huge_event_is_cut_short_and_marked(page):
    tab = page("")
    with tab.events(LOGGED) as events:
        tab.evaluate("console.log('x'.repeat(5e6))")
        event = next(events)
    assert event.truncated
    assert event.params["args"][0]["value"].startswith("xxx")


def test_an_idle_stream_starts_and_then_shows_progress(browser):
    stream = browser.stub.StreamEvents(StreamEventsRequest(types=["browser.*"]))
    assert [message.WhichOneof("kind") for message in islice(stream, 2)] == ["started", "progress"]
    stream.cancel()
    assert stream.code() == grpc.StatusCode.CANCELLED


def test_a_bad_subscription_names_its_fault(browser):
    with fails("INVALID_REQUEST", "Netwrok"):
        browser.events("Netwrok.*")
    with fails("INVALID_CURSOR"):
        browser.events(after="yesterday")
    with fails("TAB_NOT_FOUND"):
        browser.tab(7).events()
