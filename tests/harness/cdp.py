"""A plain WebSocket client of the CDP endpoint."""

import itertools
import json
import ssl
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from websockets.sync.client import connect

type Json = dict[str, Any]


class Cdp:
    """One connection. `unread` has the messages that came and that nothing has waited for yet."""

    def __init__(self, url: str, ca: Path | None = None) -> None:
        tls = ssl.create_default_context(cafile=ca) if ca else None
        if tls:
            # The client writes while a thread of its own reads. With TLS 1.3, which has messages
            # after its handshake, that stalls about one connection in 200.
            tls.maximum_version = ssl.TLSVersion.TLSv1_2
        self._open = ExitStack()
        opening = connect(url, ssl=tls, proxy=None, max_size=None, max_queue=None)
        self.socket = self._open.enter_context(opening)
        self.unread: list[Json] = []
        self._ids = itertools.count(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._open.close()

    def send(self, method: str, session: str = "", /, **params: Any) -> int:
        """Sends a command without waiting, and returns its id."""
        number = next(self._ids)
        message = {"id": number, "method": method, "params": params}
        self.socket.send(json.dumps(message | ({"sessionId": session} if session else {})))
        return number

    def take(self, wanted: Callable[[Json], bool]) -> Json:
        """Waits for the first message that passes a test."""
        for index in itertools.count():
            if index == len(self.unread):
                self.unread.append(json.loads(self.socket.recv(timeout=60)))
            if wanted(self.unread[index]):
                break
        return self.unread.pop(index)

    def reply(self, number: int | None) -> Json:
        return self.take(lambda message: "id" in message and message["id"] == number)

    def call(self, method: str, session: str = "", /, **params: Any) -> Any:
        reply = self.reply(self.send(method, session, **params))
        assert "result" in reply, reply
        return reply["result"]

    def refusal(self, method: str, session: str = "", /, **params: Any) -> str:
        """The message of the error that a command must get."""
        reply = self.reply(self.send(method, session, **params))
        assert "error" in reply, reply
        return str(reply["error"]["message"])

    def event(self, method: str) -> Any:
        return self.take(lambda message: message.get("method") == method)["params"]

    def pages(self) -> list[Json]:
        return [it for it in self.call("Target.getTargets")["targetInfos"] if it["type"] == "page"]

    def attach(self, target: Json | None = None) -> str:
        """A new session on this target, or on the first page."""
        target_id = (target or self.pages()[0])["targetId"]
        return str(
            self.call("Target.attachToTarget", targetId=target_id, flatten=True)["sessionId"]
        )

    def evaluate(self, session: str, expression: str) -> Any:
        options = {"returnByValue": True, "awaitPromise": True}
        reply = self.call("Runtime.evaluate", session, expression=expression, **options)
        return reply["result"].get("value")
