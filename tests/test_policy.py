"""Named tokens, site rules and the audit log."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from google.protobuf.json_format import ParseDict

import tabwire
from harness import Http, Rig, Site, eventually, fails, server_sent
from harness.popup import Onlooker
from tabwire.v1.action_pb2 import ActionRequest
from test_mcp import Agent

DENIED = "denied.localhost"
TOKENS = {
    "reader": ["--read-only"],
    "local": ["--site", "127.0.0.1"],
    "other": ["--site", "127.0.0.1,localhost"],
}


def create(rig, name, *limits):
    return rig.cli("token", "create", name, *limits).stdout.strip()


@pytest.fixture(scope="module")
def person(display):
    with (
        closing(Rig(display, f'deny_sites = ["{DENIED}"]')) as rig,
        closing(Onlooker(rig)) as person,
    ):
        yield person


@pytest.fixture(scope="module")
def ruled(person):
    return person.rig


@pytest.fixture(scope="module")
def browser(ruled):
    return ruled.connect()


@pytest.fixture(scope="module")
def tokens(ruled):
    return {name: create(ruled, name, *it) for name, it in TOKENS.items()} | {"owner": ruled.token}


@pytest.fixture
def holder(ruled, tokens):
    return lambda name: ruled.connect(ruled.address, token=tokens[name])


def audit(rig):
    path = rig.home / "audit.log"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


# Who calls, on a tab of which site, what they ask, and the verdict.
CASES = [
    ("owner", "127.0.0.1", "click", {"selector": "button"}, "OK"),
    ("owner", "127.0.0.1", "navigate", {"url": f"http://{DENIED}:PORT/"}, "POLICY"),
    ("owner", "127.0.0.1", "navigate", {"url": f"http://x@A.{DENIED}.:PORT/"}, "POLICY"),
    ("owner", "127.0.0.1", "navigate", {"url": "javascript:void 0"}, "POLICY"),
    ("owner", "127.0.0.1", "download", {"url": f"http://{DENIED}:PORT/"}, "POLICY"),
    ("owner", "127.0.0.1", "evaluate", {"expression": "1"}, "POLICY"),
    ("owner", "127.0.0.1", "cookies", {}, "POLICY"),
    ("owner", "127.0.0.1", "Page.getFrameTree", {}, "POLICY"),
    ("owner", DENIED, "snapshot", {}, "POLICY"),
    ("owner", DENIED, "screenshot", {}, "POLICY"),
    ("owner", DENIED, "console", {}, "POLICY"),
    ("owner", DENIED, "use_tab", {}, "POLICY"),
    ("owner", DENIED, "close_tab", {"force": True}, "POLICY"),
    ("reader", "localhost", "read_text", {}, "OK"),
    ("reader", "localhost", "wait", {"any": [{"text": "Go"}]}, "OK"),
    ("reader", "localhost", "wait", {"any": [{"any": [{"expression": "1"}]}]}, "POLICY"),
    ("reader", "localhost", "click", {"selector": "button"}, "POLICY"),
    ("reader", "localhost", "open_tab", {}, "POLICY"),
    ("reader", "localhost", "inspect", {"selector": "button", "reveal": True}, "POLICY"),
    ("reader", "localhost", "network", {"unredacted": True}, "POLICY"),
    ("reader", DENIED, "read_text", {}, "POLICY"),
    ("local", "127.0.0.1", "click", {"selector": "button"}, "OK"),
    ("local", "127.0.0.1", "navigate", {"url": "http://localhost:PORT/"}, "POLICY"),
    ("local", "127.0.0.1", "ask_user", {"message": "x", "until": {"expression": "1"}}, "POLICY"),
    ("local", "127.0.0.1", "route", {"url": "*"}, "POLICY"),
    ("local", "127.0.0.1", "patch", {"selector": "button"}, "POLICY"),
    ("local", "127.0.0.1", "storage", {}, "POLICY"),
    ("local", "127.0.0.1", "Runtime.evaluate", {"expression": "1"}, "POLICY"),
    ("local", "localhost", "snapshot", {}, "POLICY"),
]


@pytest.fixture(scope="module")
def tab_on(person, browser):
    """The ids of tabs of the person's, by their site."""
    hosts = ["127.0.0.1", "localhost", DENIED]
    with closing(Site()) as site:
        url = site.page("<button>Go</button>")
        for host in hosts:
            person.open_tab(site.cross(url, host))
        # No caller is told of the denied tab, but ids are given out in order.
        first = browser.tabs(url)[0].tab_id
        yield {host: first + place for place, host in enumerate(hosts)}


def over_grpc(rig, token, _stack):
    browser = rig.connect(rig.address, token=token)

    def call(tab_id, name, args):
        try:
            if "." in name:
                browser.tab(tab_id).command(name, args)
            else:
                browser.tab(tab_id).act(ParseDict({name: args}, ActionRequest()))
        except tabwire.Error as error:
            return error.reason
        return "OK"

    return call


def over_http(rig, token, _stack):
    http = Http(rig.address, token)

    def call(tab_id, name, args):
        if "." in name:
            status, reply = http("/command", {"tabId": tab_id, "method": name, "params": args})
        else:
            status, reply = http("/action", {"tabId": tab_id, "action": name, "args": args})
        assert status in (200, 403), reply
        return reply.get("reason", "OK")

    return call


def over_mcp(rig, token, stack):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(rig.env, "TABWIRE_TOKEN", token)
        agent = stack.enter_context(closing(Agent(rig, rig.folder)))

    def call(tab_id, name, args):
        result = agent.result("action", action=name, args=args, tab_id=tab_id)
        return re.findall("[A-Z_]{6,}", result.content[0].text)[0] if result.is_error else "OK"

    return call


@pytest.mark.parametrize("door", [over_grpc, over_http, over_mcp])
def test_every_door_gives_the_same_verdicts(ruled, tokens, tab_on, site, door):
    cases = json.loads(json.dumps(CASES).replace("PORT", str(site.port)))
    with ExitStack() as stack:
        calls = {who: door(ruled, tokens[who], stack) for who in {case[0] for case in CASES}}
        got = [[*it[:4], calls[it[0]](tab_on[it[1]], it[2], it[3])] for it in cases]
    assert got == cases


def test_lists_leave_out_tabs_on_other_sites(browser, holder, tab_on):
    def listed(caller):
        return [host for host, it in tab_on.items() if it in [tab.tab_id for tab in caller.tabs()]]

    assert listed(browser) == ["127.0.0.1", "localhost"]
    assert listed(holder("local")) == ["127.0.0.1"]
    with fails("TAB_NOT_FOUND"):
        browser.use_tab(DENIED)
    with fails("POLICY"):
        next(browser.tab(tab_on[DENIED]).events("console.message"))


def test_a_redirect_a_link_or_a_frame_never_reaches_a_denied_site(page, site):
    denied = site.cross(site.route("/denied", "Secret"), DENIED)
    redirect = site.route("/redirect", "", 302, {"Location": denied})
    tab = page(f"<h1>Here</h1><a href={redirect}>Go</a><iframe src={redirect}></iframe>")
    for call in [lambda: tab.navigate(redirect), lambda: tab.click("a")]:
        with fails("POLICY", DENIED, "deny_sites"):
            call()
        assert tab.read_text("h1").text == "Here"
    assert tab.screenshot().data
    assert not site.seen("/denied")


def test_a_download_that_is_redirected_to_a_denied_site_is_not_handed_over(page, site):
    denied = site.cross(site.route("/file.bin", b"Secret"), DENIED)
    with fails("POLICY"):
        page("").download(url=site.route("/redirect", "", 302, {"Location": denied}))


@pytest.mark.parametrize("way", ["link", "redirect"])
def test_a_popup_on_a_denied_site_is_closed(person, page, site, way):
    url = site.cross(site.route("/denied", "Secret"), DENIED)
    url = site.route("/go", "", 302, {"Location": url}) if way == "redirect" else url
    tab = page(f"<a target=_blank href={url}>Go</a>")
    before = len(person.chrome("tabs.query({})"))
    assert DENIED not in str(tab.click("a").effects)
    eventually(lambda: len(person.chrome("tabs.query({})")) == before)


def test_a_denied_frame_that_was_there_already_is_out_of_every_read(person, tab, site):
    inner = """<button>Secret</button><iframe srcdoc=Secret></iframe><script>
        const tell = () => (eval("console.log('Secret')"), fetch(`//127.0.0.1:${location.port}/Secret`));
        tell(); onmessage = () => tell().catch(() => {}).then(() => parent.postMessage("", "*"));
        </script>"""
    url = site.page(f"""<iframe src={site.cross(site.page(inner), DENIED)}></iframe>
        <button onclick="frames[0].postMessage('', '*')">Open</button>
        <script>onmessage = () => console.log("Done")</script>""")
    person.open_tab(url)
    tab.use_tab(url)
    for call in [
        tab.screenshot,
        tab.pdf,
        lambda: tab.press_key("Tab"),
        lambda: tab.click(point={"x": 30, "y": 30}),
        lambda: tab.read_text("iframe >> button"),
    ]:
        with fails("POLICY", "frame"):
            call()
    tab.network()
    with tab.events(["console.message", "network.finished"]) as events:
        assert "not allowed" in tab.click("button", observe="screenshot").observation.error
        assert next(it for it in events if isinstance(it, tabwire.Event)).params["text"] == "Done"
    assert "not allowed" in tab.snapshot().text
    for read in [tab.snapshot, tab.read_text, tab.get_html, tab.console, tab.network]:
        assert "Secret" not in str(read().result)
    tab.reload()
    assert tab.screenshot().data


def test_events_of_denied_sites_and_raw_events_are_not_streamed(person, browser, site):
    with fails("POLICY", "allow_unrestricted"):
        next(browser.events("Network.*"))
    url = site.page("")
    with browser.events() as events:
        person.open_tab(site.cross(url, DENIED))
        browser.session("watched").navigate(url)
        browser.session("watched").close_session()
        for event in (it for it in events if isinstance(it, tabwire.Event)):
            assert event.type[0].islower()
            assert DENIED not in str(event.params)
            if event.type == "tab.closed":
                break


def test_the_config_can_allow_only_some_sites_and_keep_unrestricted_access(rig, site):
    own = rig('allow_sites = ["127.0.0.1"]\nallow_unrestricted = true')
    own.launch()
    tab = own.connect()
    tab.navigate(site.page(""))
    assert tab.evaluate("1 + 1") == 2
    with fails("POLICY", "allow_sites"):
        tab.command("Page.navigate", {"url": site.cross("/")})
    with fails("POLICY", "limited token"):
        own.connect(token=create(own, "local", "--site", "127.0.0.1")).evaluate("1")


def test_limited_tokens_keep_their_sessions_request_ids_and_files_apart(holder, browser, site):
    local, other = holder("local"), holder("other")
    mine = local.navigate(site.page("Mine"), request_id="same").tab_id
    assert other.navigate(site.page("Theirs"), request_id="same").tab_id != mine
    assert mine not in [it.tab_id for it in other.tabs()]
    assert [it.name for it in other.status().sessions if it.tab_ids] == ["@other/default"]
    with fails("TAB_NOT_FOUND"):
        other.tab(mine).close_tab(force=True)
    with fails("POLICY"):
        other.session("@local/default").close_session()
    with fails("POLICY"):
        other.tab(browser.session("owners").open_tab().tab_id).close_tab(force=True)
    other.close_session()
    assert local.read_text().text == "Mine"

    har = local.network(har=True).har
    assert local.read_file(har.id) == browser.read_file(har.id)
    with fails("NOT_FOUND"):
        other.read_file(har.id)
    assert browser.session("@local/default").close_session().closed_tabs == 1


def test_a_run_with_a_forbidden_step_does_nothing(holder, site):
    with fails("POLICY", "step 1"):
        holder("local").run([tabwire.step.navigate(site.url("/first")), tabwire.step.evaluate("1")])
    assert not site.seen("/first")


def test_revoking_a_token_ends_its_calls_and_streams(ruled, site):
    token = create(ruled, "brief")
    assert token not in (ruled.home / "tokens.json").read_text()
    client, http = ruled.connect(ruled.address, token=token), Http(ruled.address, token)
    with ThreadPoolExecutor() as pool, http.open("/events?types=browser.*") as response:
        never = site.route("/never", lambda _: site.closing.wait() and "")
        loading = pool.submit(client.session("brief").navigate, never)
        eventually(lambda: site.seen(never))
        ruled.cli("token", "revoke", "brief")
        assert list(server_sent(response))[-1]["data"]["reason"] == "BAD_TOKEN"
        for call in [loading.result, client.tabs, ruled.connect(token=token).tabs]:
            with fails("BAD_TOKEN"):
                call()


def test_tokens_are_listed_and_bad_input_is_explained(rig):
    own = rig()
    create(own, "ci", "--read-only", "--site", "Example.com")
    assert own.cli("token", "list").stdout == "ci  read-only, only example.com\n"
    for arguments, words in [
        (["create", "ci"], "is taken"),
        (["create", "owner"], "is taken"),
        (["create", "a/b"], "letters, digits"),
        (["create", "b", "--site", "https://example.com/"], "a host alone"),
        (["revoke", "nobody"], "token list"),
    ]:
        assert words in own.cli("token", *arguments, check=False).stderr
    assert "a host alone" in rig('deny_sites = ["*"]').cli("serve", check=False).stderr


def test_a_token_file_in_format_1_lets_its_token_in(rig):
    own = rig()
    own.serve()
    (own.home / "tokens.json").write_text("""{"version": 1, "tokens": [{
        "name": "ci", "read_only": true, "sites": ["example.com"], "created": "2027-01-01T00:00:00Z",
        "sha256": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}]}""")
    assert own.cli("token", "list").stdout == "ci  read-only, only example.com\n"
    assert [Http(own.address, token)("/status")[0] for token in ["abc", "abd"]] == [200, 401]


@pytest.mark.parametrize("content", ["{", '{"version": 2, "tokens": {}}'])
def test_a_token_file_that_cannot_be_read_lets_in_only_the_owner(rig, content):
    own = rig()
    token = create(own, "ci")
    own.serve()
    (own.home / "tokens.json").write_text(content)
    assert Http(own.address, token)("/status")[0] == 401
    assert Http(own.address, own.token)("/status")[0] == 200
    assert "tokens.json" in own.cli("token", "create", "b", check=False).stderr
    assert (own.home / "tokens.json").read_text() == content


def test_the_audit_log_says_who_did_what_where_and_nothing_more(ruled, holder, tokens, site):
    tab = holder("local").session("audited")
    tab.navigate(site.route("/secret-path", "<input id=secret>") + "?secret")
    tab.fill("#secret", "secret")
    for call in [
        lambda: tab.evaluate("'secret'"),
        lambda: tab.navigate(site.cross("/secret", DENIED)),
    ]:
        with fails("POLICY"):
            call()
    tab.close_session()

    def mine():
        records = [it for it in audit(ruled) if it["session"] == "@local/audited"]
        return len(records) == 5 and records

    here = f"127.0.0.1:{site.port}"
    assert [(it["who"], it["what"], it["site"], it["outcome"]) for it in eventually(mine)] == [
        ("local", "navigate", here, "OK"),
        ("local", "fill", here, "OK"),
        ("local", "evaluate", "", "POLICY"),
        ("local", "navigate", f"{DENIED}:{site.port}", "POLICY"),
        ("local", "close_session", "", "OK"),
    ]
    assert not re.search(f"secret|{tokens['local']}", (ruled.home / "audit.log").read_text())


def test_the_audit_log_is_bounded_and_complete_after_a_stop(rig):
    own = rig("audit_log_bytes = 10000")
    own.serve()
    browser = own.connect()
    for number in range(300):
        browser.session(f"s{number}").close_session()
    own.stop()
    assert audit(own)[-1] | {"time": ""} == {
        **{"version": 1, "time": "", "who": "owner", "session": "s299", "what": "close_session"},
        **{"site": "", "browser": "", "tab": None, "outcome": "OK"},
    }
    assert sum(path.stat().st_size for path in own.home.glob("audit.log*")) < 16_000
