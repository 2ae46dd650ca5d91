"""A web server on loopback for one test's pages."""

import itertools
import mimetypes
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from harness.rig import ROOT

_FOLDERS = {
    "/npm/": ROOT / "node_modules",
    "/python-doc/": Path("/usr/share/doc/python3.11/html"),
    "/usr/share/": Path("/usr/share"),
    "/": ROOT / "tests/pages",
}

type Body = str | bytes | Iterable[bytes]
"""Text, bytes, or pieces that are sent as they are yielded."""


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes


@dataclass
class Reply:
    """The content type follows from the path's extension, or else is HTML, unless `headers` has one."""

    body: Body = ""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


type Handler = Callable[[Request], Reply | str | bytes]


class Site:
    """Serves routes, tests/pages/ at /, node_modules at /npm/ and Python's manual at /python-doc/.

    Other manuals are served at their own paths under /usr/share/.

    Attributes:
        requests: Every request so far, in order, but for the favicon's.
        closing: Set when the test ends. A handler that waits on it is a server that never answers.
    """

    def __init__(self) -> None:
        self.requests: list[Request] = []
        self.closing = threading.Event()
        self._routes: dict[str, Handler] = {}
        self._numbers = itertools.count(1)
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.site = self
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def url(self, path: str = "/", host: str = "127.0.0.1") -> str:
        return f"http://{host}:{self.port}/{path.removeprefix('/')}"

    def cross(self, url: str, host: str = "localhost") -> str:
        """The same URL or path on another site. For a third and more: `a.localhost`, `b.localhost`."""
        parts = urlsplit(url if "://" in url else self.url(url))
        return parts._replace(netloc=f"{host}:{self.port}").geturl()

    def page(self, html: str) -> str:
        """Serves this HTML, in standards mode unless it has a doctype, and returns its URL."""
        doctype = "" if html.lstrip().lower().startswith("<!doctype") else "<!doctype html>"
        return self.route(f"/page-{next(self._numbers)}.html", doctype + html)

    def route(
        self,
        path: str,
        body: str | bytes | Handler = "",
        status: int = 200,
        headers: Mapping[str, str] | None = None,
    ) -> str:
        """Answers any method at `path` with a body, or with what a handler returns. Gives the URL."""

        def handle(request: Request) -> Reply:
            answer = body(request) if callable(body) else body
            return answer if isinstance(answer, Reply) else Reply(answer, status, headers or {})

        self._routes[f"/{path.removeprefix('/')}"] = handle
        return self.url(path)

    def seen(self, path: str) -> list[Request]:
        """The requests for this path or URL."""
        return [request for request in self.requests if request.path == urlsplit(path).path]

    def close(self) -> None:
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request: Request) -> Reply:
        if request.path == "/favicon.ico":
            # A 404 would put an error in every page's console.
            return Reply(status=204)
        self.requests.append(request)
        answer = self._routes.get(request.path, _static)(request)
        return answer if isinstance(answer, Reply) else Reply(answer)


def _static(request: Request) -> Reply:
    prefix = next(prefix for prefix in _FOLDERS if request.path.startswith(prefix))
    relative = Path(unquote(request.path.removeprefix(prefix)).lstrip("/"))
    file = _FOLDERS[prefix] / relative
    file = file / "index.html" if file.is_dir() else file
    if ".." in relative.parts or not file.is_file():
        return Reply("<h1>Not found</h1>", 404, {"Content-Type": "text/html"})
    return Reply(file.read_bytes())


class _Server(ThreadingHTTPServer):
    site: Site
    request_queue_size = 256

    def handle_error(self, request: Any, client_address: Any) -> None:
        # Browsers hang up whenever they like.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self) -> None:
        url = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        reply = self.server.site.answer(Request(self.command, url.path, query, self.headers, sent))
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        kind = mimetypes.guess_type(url.path)[0] or "text/html"
        headers = {
            "Content-Type": f"{kind}; charset=utf-8" if kind.startswith("text/") else kind,
            "Cache-Control": "no-cache",
        }
        if isinstance(body, bytes):
            headers["Content-Length"] = str(len(body))
        else:
            headers["Connection"] = "close"
        headers |= {name.title(): value for name, value in reply.headers.items()}
        self.send_response(reply.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            for piece in [body] if isinstance(body, bytes) else body:
                self.wfile.write(piece)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = respond

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps the tests' output quiet; `Site.requests` has the record."""
