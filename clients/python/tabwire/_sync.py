"""The blocking client."""

import json
import time
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

import grpc

from tabwire import _endpoint
from tabwire._actions import Actions
from tabwire._convert import payload
from tabwire._endpoint import PathLike
from tabwire._errors import Error
from tabwire._events import Event, Gap, Subscription
from tabwire._retry import CANCEL_LIMIT, Retry
from tabwire._scope import FileSource, Scope, Step, locate_file, result_of, value_file
from tabwire.v1 import browser_control_pb2 as control
from tabwire.v1.action_pb2 import ActionResponse
from tabwire.v1.browser_control_pb2_grpc import BrowserControlStub
from tabwire.v1.common_pb2 import Tab


def connect(
    address: str | None = None,
    *,
    token: str | None = None,
    ca: PathLike | None = None,
    home: PathLike | None = None,
    start: bool = True,
    retry_for: float = 10,
) -> Browser:
    """Connects to the service. With no arguments it finds this user's, and starts it if need be.

    Args:
        address: `HOST:PORT`. Default: `TABWIRE_ADDRESS`, or else the home's private socket.
        token: Default: `TABWIRE_TOKEN`, or else, on loopback only, the home's.
        ca: A PEM file of certificates to trust, which turns TLS on. Default: `TABWIRE_CA`.
        home: The service's folder. Default: `TABWIRE_HOME`, or else `~/.tabwire`.
        start: Whether to start `tabwire serve` if nothing listens on the private socket.
        retry_for: For how many seconds a call or a stream rides out an outage; 0 for no retries.
    """
    return Browser(_endpoint.find(address, token, ca, home, start), retry_for)


class Browser(Scope[BrowserControlStub], Actions):
    """A handle on the service, one of its sessions or one tab. Threads may share it."""

    def __init__(self, endpoint: _endpoint.Endpoint, retry_for: float) -> None:
        self._channel: grpc.Channel = endpoint.open(grpc)
        super().__init__(BrowserControlStub(self._channel), endpoint, retry_for)

    def close(self) -> None:
        """Closes the connection, which all handles made from it share. Tabs stay open."""
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def tabs(self, url: str = "") -> list[Tab]:
        """Lists open tabs: a session's on its handle, otherwise all. `url` is a part or a pattern."""
        return list(self._call(self.stub.ListTabs, self._tabs(url), self._retry()).tabs)

    def status(self) -> control.StatusResponse:
        """Reports versions, browsers, sessions and counters."""
        return self._call(self.stub.Status, control.StatusRequest(), self._retry())

    def act(self, step: Step) -> Any:
        """Does one action, given as for `run`, and returns its result."""
        return self._result(self._call(self.stub.Action, *self._action(step)))

    def command(
        self,
        method: str,
        params: Mapping[str, Any] | None = None,
        *,
        cdp_session: str = "",
        timeout: float | None = None,
        request_id: str = "",
    ) -> dict[str, Any]:
        """Sends a raw Chrome DevTools Protocol command to the tab, and returns Chrome's reply."""
        call = self._command(method, params, cdp_session, timeout, request_id)
        return dict(payload(self._call(self.stub.Command, *call), "result", "result_json"))

    def run(
        self, steps: Iterable[Step], *, timeout: float | None = None, request_id: str = ""
    ) -> list[Any]:
        """Does actions in order, in one call, and returns their results.

        A step comes from `tabwire.step`, or is a dict such as `{"click": {"selector": "#a"}}`.
        The first failure raises an `Error` that has its `step` and the `results` before it.
        """
        results: list[Any] = []
        try:
            results.extend(self.run_iter(steps, timeout=timeout, request_id=request_id))
        except Error as error:
            error.results = results
            raise
        return results

    def run_iter(
        self, steps: Iterable[Step], *, timeout: float | None = None, request_id: str = ""
    ) -> Generator[Any]:
        """Like `run`, but yields each result as it comes. Nothing is sent before the first `next`."""
        request, retry = self._run(steps, timeout, request_id)
        try:
            while True:
                call = self.stub.Run(request, timeout=retry.time_left(), metadata=self.metadata)
                try:
                    for reply in call:
                        if retry.is_new(reply.index):
                            yield self._result(reply.result)
                    return
                except grpc.RpcError as failure:
                    time.sleep(retry.delay(failure))
                finally:
                    call.cancel()
        except KeyboardInterrupt, GeneratorExit:
            self._abandon(retry)
            raise

    def read_file(self, source: FileSource) -> bytes:
        """The content of a `File`, a file's id, or a screenshot's, PDF's or download's result."""
        found = locate_file(source)
        if isinstance(found, bytes):
            return found

        def read(request: control.ReadFileRequest, **options: Any) -> bytes:
            return b"".join(piece.data for piece in self.stub.ReadFile(request, **options))

        return self._call(read, found, self._retry())

    def events(
        self,
        types: str | Sequence[str] = (),
        *,
        after: str = "",
        max_events: int = 0,
        url: str = "",
        bodies: bool = False,
        timeout: float | None = None,
    ) -> EventStream:
        """Subscribes to this tab's, this session's or all events. It is live when this returns.

        Args:
            types: Types or patterns, such as `Runtime.consoleAPICalled`, `Network.*` or `tab.*`.
            after: A cursor to resume from; now if empty.
            max_events: End the stream after this many events.
            url: Only those `network.finished` events whose URL has this part or pattern.
            bodies: Add the response's body to `network.finished` events.
            timeout: Seconds after which the stream raises `TIMEOUT`; no limit if None.
        """
        request = self._events(types, after=after, max_events=max_events, url=url, bodies=bodies)
        stream = EventStream(self.stub.StreamEvents, request, self.metadata, self._retry(timeout))
        stream._receive()
        return stream

    def _result(self, response: ActionResponse) -> Any:
        result = result_of(response)
        if file := value_file(response):
            result.value = json.loads(self.read_file(file))
        return result

    def _call[T](self, method: Callable[..., T], request: object, retry: Retry) -> T:
        try:
            while True:
                try:
                    return method(request, timeout=retry.time_left(), metadata=self.metadata)
                except grpc.RpcError as failure:
                    time.sleep(retry.delay(failure))
        except KeyboardInterrupt:
            self._abandon(retry)
            raise

    def _abandon(self, retry: Retry) -> None:
        """The service cannot tell hanging up from a broken connection, so it is told."""
        if retry.own_id:
            request = control.CancelRequest(request_id=retry.own_id)
            # The channel may be closed already.
            with suppress(grpc.RpcError, ValueError):
                self.stub.Cancel(request, timeout=CANCEL_LIMIT, metadata=self.metadata)


class EventStream(Subscription):
    """An iterator of events and gaps that resumes by itself when its connection drops."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event | Gap:
        while not self._finished:
            if item := self._receive():
                return item
        raise StopIteration

    def _receive(self) -> Event | Gap | None:
        while not self._finished:
            try:
                return self._advance(next(self._open(), None))
            except grpc.RpcError as failure:
                time.sleep(self._broke(failure))
        return None
