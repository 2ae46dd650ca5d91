"""Navigation, history, and what happens when a page does not load."""

import ssl
import subprocess
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from harness import RUNS_OUT, Reply, fails


def test_navigate_opens_a_background_tab_and_returns_the_page(tab, site):
    url = site.page("<title>Hello</title>")
    info = tab.navigate(url)
    assert (info.url, info.title, info.status) == (url, "Hello", 200)
    [listed] = tab.tabs()
    assert (listed.tab_id, listed.active, listed.current) == (info.tab_id, False, True)


def test_a_host_and_port_is_taken_as_people_type_it(tab, site):
    site.route("/typed", "<title>Typed</title>")
    assert tab.navigate(f" localhost:{site.port}/typed").title == "Typed"
    assert tab.navigate(f"127.0.0.1:{site.port}/typed").title == "Typed"
    with fails("NAVIGATION_FAILED", "https://nowhere.example.com/"):
        tab.navigate("nowhere.example.com")


@pytest.mark.parametrize("body", ["<h1>Gone</h1>", ""])
@pytest.mark.parametrize("status", [404, 500])
def test_an_http_error_is_a_page(tab, site, status, body):
    url = site.route("/broken", body, status)
    info = tab.navigate(url)
    assert (info.url, info.status) == (url, status)


def test_a_redirect_by_the_server_or_the_page_is_followed(tab, site):
    end = site.page("<title>End</title>")
    hop = site.page(f"<script>location.replace('{site.cross(end)}')</script>")
    info = tab.navigate(site.route("/start", "", 302, {"Location": hop}))
    assert (info.url, info.title) == (site.cross(end), "End")


def test_a_refused_connection_is_an_error_and_the_tab_goes_on(tab, site, port):
    with fails("NAVIGATION_FAILED", "ERR_CONNECTION_REFUSED"):
        tab.navigate(f"http://{port()}/")
    assert tab.navigate(site.page("<title>Fine</title>")).title == "Fine"


def test_a_click_whose_page_fails_to_load_is_an_error(page, port):
    tab = page(f"<a href='http://{port()}/'>Go</a>")
    with fails("NAVIGATION_FAILED", "the input arrived", "ERR_CONNECTION_REFUSED"):
        tab.click("a")


@pytest.mark.parametrize("wait_until", ["load", "network_idle"])
def test_a_page_has_not_loaded_while_its_frame_is_still_on_its_way(tab, site, wait_until):
    slow = site.route("/slow", lambda _: site.closing.wait(1.5) or "<button>Go</button>")
    tab.navigate(site.page(f"<iframe src='{site.cross(slow)}'></iframe>"), wait_until=wait_until)
    assert tab.evaluate("document.readyState") == "complete"
    assert tab.find("iframe >> button").total == 1


def test_a_bad_certificate_is_a_named_error(tab, site, tmp_path):
    pem = tmp_path / "site.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -days 1"
    subprocess.run([*make.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"https://localhost:{server.server_port}/"
        with fails("CERTIFICATE_ERROR", "ERR_CERT"):
            tab.navigate(url)
        tab.navigate(site.page(f"<a href='{url}'>Go</a>"))
        with fails("CERTIFICATE_ERROR", "the input arrived"):
            tab.click("a")
        server.shutdown()
    assert tab.navigate(site.page("<title>Fine</title>")).title == "Fine"


def test_a_password_prompt_is_a_named_error(tab, site):
    url = site.route("/private", "Who?", 401, {"WWW-Authenticate": 'Basic realm="x"'})
    with fails("AUTHENTICATION_REQUIRED"):
        tab.navigate(url)
    assert tab.command("Page.getFrameTree")["frameTree"]["frame"]["unreachableUrl"] == url
    assert tab.navigate(site.page("<title>Fine</title>")).title == "Fine"


@pytest.mark.parametrize(
    "url", ["file:///etc/hostname", "chrome://version", "JavaScript:alert(1)", "data:text/html,hi"]
)
def test_other_schemes_are_refused_before_a_tab_opens(tab, url):
    with fails("POLICY"):
        tab.navigate(url)
    assert tab.tabs() == []
    tab.open_tab()
    with fails("POLICY"):
        tab.command("Page.navigate", {"url": url})


def test_back_and_forward_land_on_pages_that_can_be_used(tab, site):
    button = "<button onclick='window.clicks = (window.clicks ?? 0) + 1'>Go</button>"
    frame = site.cross(site.page(button), "a.localhost")
    first = site.page(f"<title>One</title>{button}<iframe src='{frame}'></iframe>")
    second = site.cross(site.page("<title>Two</title>"))
    tab.navigate(first)
    tab.click("iframe >> button")
    tab.navigate(second)
    assert tab.back().title == "One"
    tab.click("button")
    tab.click("iframe >> button")
    assert tab.evaluate("clicks") == 1
    assert tab.forward().title == "Two"
    with fails("NOT_POSSIBLE", "history"):
        tab.forward()


def test_navigation_within_a_document_returns_its_url(tab, site):
    url = site.page("<a href='#b'>B</a>")
    tab.navigate(url)
    assert tab.navigate(url + "#a").url == url + "#a"
    assert tab.click("a").effects.navigation == url + "#b"
    assert tab.back().url == url + "#a"


def test_reload_can_bypass_the_cache(tab, site):
    script = site.route("/a.js", "1", headers={"Cache-Control": "max-age=600"})
    tab.navigate(site.page("<script src=/a.js></script>"))
    tab.evaluate("window.old = 1")
    assert tab.reload().status == 200
    assert (tab.evaluate("window.old"), len(site.seen(script))) == (None, 1)
    tab.reload(bypass_cache=True)
    assert len(site.seen(script)) == 2


def test_a_load_that_never_ends_times_out_unless_less_is_asked(tab, site):
    site.route("/never.png", lambda _: site.closing.wait() and Reply())
    url = site.page("<title>Slow</title><img src=/never.png>")
    with fails("TIMEOUT", "did not finish loading"):
        tab.navigate(url, timeout=RUNS_OUT)
    assert tab.navigate(url, wait_until="dom_content_loaded").title == "Slow"


def test_a_click_that_navigates_returns_once_the_new_page_can_be_used(page, site):
    def slowly(_):
        yield b"<!doctype html><title>Next</title>" + b" " * 2000
        site.closing.wait(0.3)
        yield b"<p id=end>End</p>"

    url = site.cross(site.route("/next", lambda request: Reply(slowly(request))))
    for html in [
        f"<a id=go href='{url}'>Go</a>",
        f"<form method=post action='{url}'><button id=go>Go</button></form>",
        f"<button id=go onclick=\"location.href = '{url}'\">Go</button>",
    ]:
        tab = page(html)
        assert tab.click("#go").effects.navigation == url
        assert tab.evaluate("document.getElementById('end')?.textContent") == "End"


@pytest.mark.parametrize("status", [204, 200])
def test_a_click_whose_navigation_comes_to_nothing_returns(page, site, status):
    attachment = {"Content-Disposition": "attachment; filename=a.txt"}
    site.route("/file", "", status, attachment if status == 200 else {})
    tab = page("<a href=/file>Go</a><script>window.same = true</script>")
    effects = tab.click("a").effects
    assert not effects.navigation
    assert list(effects.downloads) == (["a.txt"] if status == 200 else [])
    assert tab.evaluate("same")


def test_a_click_straight_after_each_load_counts_once(tab, site):
    url = site.page("<button onclick='window.clicks++'>Go</button><script>clicks = 0</script>")
    for round in range(20):
        tab.navigate(site.cross(url) if round % 2 else url)
        tab.click("button")
        assert tab.evaluate("clicks") == 1


def test_a_crashed_tab_says_so_and_comes_back_with_a_reload(page):
    tab = page("<title>Alive</title>")
    with fails("TAB_CRASHED"):
        tab.command("Page.crash")
    with fails("TAB_CRASHED"):
        tab.click("body")
    assert tab.reload().title == "Alive"
    assert tab.evaluate("1 + 1") == 2


def test_a_click_on_a_link_for_another_program_returns(page):
    tab = page("<a href='no-such-app:hello' onclick='window.clicked = true'>Open</a>")
    assert not tab.click("a").effects.navigation
    assert tab.evaluate("clicked")
