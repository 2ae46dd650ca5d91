"""`make demo`: launches a browser, and fills in and submits a form with nothing but grpcurl.

Each grpcurl line is run exactly as it is shown. The home, the port and the page are the demo's own.
"""

import html
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

TABWIRE = os.environ.get("TABWIRE_BIN", "tabwire")
GUEST = "Example Guest"


class Site(BaseHTTPRequestHandler):
    """Serves the form, and confirms what was sent."""

    def do_GET(self) -> None:
        self.send_page(Path(__file__).with_suffix(".html").read_text())

    def do_POST(self) -> None:
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        guest = html.escape(f"{form['name'][0]} ({form['email'][0]})")
        self.send_page(f"<!doctype html><title>Reserved</title><h1>Reserved for {guest}</h1>")

    def send_page(self, page: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(page.encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps requests out of the demo's output."""


@contextmanager
def started(*command: str) -> Iterator[Iterator[str]]:
    """Shows and runs a command for the length of a block, giving the lines that it prints."""
    print(f"$ {shlex.join([Path(command[0]).name, *command[1:]])}", flush=True)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield process.stdout
        finally:
            process.terminate()


def messages(lines: Iterator[str]) -> Iterator[Any]:
    """Parses grpcurl's output, in which a brace on the margin ends each message."""
    text = ""
    for line in lines:
        text += line
        if line.rstrip() in ("}", "{}"):
            yield json.loads(text)
            text = ""
    sys.exit("The demo failed: grpcurl ended without the reply that was due.")


@contextmanager
def grpcurl(address: str, method: str, request: object) -> Iterator[Iterator[Any]]:
    """Makes a call, giving its replies. grpcurl expands the token, so that `ps` cannot show it."""
    options = ["-plaintext", "-max-time", "60", "-expand-headers"]
    options += ["-H", "authorization: Bearer ${TOKEN}", "-d", json.dumps(request)]
    with started("grpcurl", *options, address, f"tabwire.v1.BrowserControl/{method}") as lines:
        yield messages(lines)


def step(title: str) -> None:
    print(f"\n# {title}")


def drive(address: str, url: str) -> None:
    """Does the work, and fails unless the site confirms it."""

    def act(action: str, **arguments: str) -> Any:
        with grpcurl(address, "Action", {action: arguments}) as replies:
            reply = next(replies)
        print(reply["snapshot"]["text"].rstrip() if action == "snapshot" else json.dumps(reply))
        return reply

    step("Open the page, in a background tab")
    tab = act("navigate", url=url)["tabId"]
    step("Read it. Each control has a ref")
    ref = re.search(r'button "Reserve".*\[ref=(\w+)\]', act("snapshot")["snapshot"]["text"])
    if not ref:
        sys.exit("The demo failed: the snapshot has no Reserve button.")

    step("Subscribe to the tab's console and navigations")
    subscription = {"tabId": tab, "types": ["Runtime.consoleAPICalled", "Page.frameNavigated"]}
    with grpcurl(address, "StreamEvents", subscription) as stream:
        print(json.dumps(next(stream)))
        step("Fill in the form: one field at once, and one key by key")
        act("fill", selector="label=Name", text=GUEST)
        act("type", selector="label=Email", text="guest@example.com")
        step("Submit it, by the button's ref")
        act("click", selector=f"@{ref[1]}")
        step("Meanwhile, the subscription has streamed")
        for event in (message["event"] for message in stream if "event" in message):
            event["params"].pop("stackTrace", None)
            print(event["type"], json.dumps(event["params"]))
            if event["type"] == "Page.frameNavigated":
                break

    step("Read the site's answer")
    if f"Reserved for {GUEST}" not in act("snapshot")["snapshot"]["text"]:
        sys.exit("The demo failed: the site did not confirm the reservation.")


def main() -> None:
    # Ending by an exception stops the browser and removes the home.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    site = ThreadingHTTPServer(("127.0.0.1", 0), Site)
    threading.Thread(target=site.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory(prefix="tabwire-") as home:
        os.environ["TABWIRE_HOME"] = home
        step("Start the service and a browser, with a home and a port of their own")
        with started(TABWIRE, "launch", "--listen", "127.0.0.1:0") as output:
            ready = next(output, "")
            address = re.search(r"ready on (\S+)", ready)
            if not address:
                sys.exit("The demo failed: the browser did not start.")
            print(f"{ready}$ export TOKEN=$(tabwire token)")
            os.environ["TOKEN"] = subprocess.check_output([TABWIRE, "token"], text=True).strip()
            drive(address[1], f"http://127.0.0.1:{site.server_port}/")
    print("\nThat was all. To drive your own browser: make install, then tabwire setup")


if __name__ == "__main__":
    main()
