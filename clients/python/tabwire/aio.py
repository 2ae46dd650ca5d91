"""The asyncio client. It mirrors the blocking one, whose docstrings have the details."""

import asyncio
import json
from collections.abc import (
    AsyncGenerator,
    Awaitable,
    Callable,
    Generator,
    Iterable,
    Mapping,
    Sequence,
)
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

import grpc

from tabwire import _endpoint
from tabwire._async_actions import AsyncActions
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

if TYPE_CHECKING:
    from tabwire.v1.browser_control_pb2_grpc import BrowserControlAsyncStub  # noqa: F401

__all__ = ["Browser", "EventStream", "connect"]


def connect(
    address: str | None = None,
    *,
    token: str | None = None,
    ca: PathLike | None = None,
    home: PathLike | None = None,
    start: bool = True,
    retry_for: float = 10,
) -> Browser:
    """Like `tabwire.connect`. Use it as `async with tabwire.aio.connect() as browser:`."""
    return Browser(_endpoint.find(address, token, ca, home, start), retry_for)


class Browser(Scope["BrowserControlAsyncStub"], AsyncActions):
    """A handle on the service, one of its sessions or one tab. Tasks of one loop may share it."""

    def __init__(self, endpoint: _endpoint.Endpoint, retry_for: float) -> None:
        self._channel: grpc.aio.Channel = endpoint.open(grpc.aio)
        super().__init__(BrowserControlStub(self._channel), endpoint, retry_for)

    async def close(self) -> None:
        """Closes the connection, which all handles made from it share. Tabs stay open."""
        await self._channel.close(None)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def tabs(self, url: str = "") -> list[Tab]:
        """Lists open tabs: a session's on its handle, otherwise all. `url` is a part or a pattern."""
        return list((await self._call(self.stub.ListTabs, self._tabs(url), self._retry())).tabs)

    async def status(self) -> control.StatusResponse:
        """Reports versions, browsers, sessions and counters."""
        return await self._call(self.stub.Status, control.StatusRequest(), self._retry())

    async def act(self, step: Step) -> Any:
        """Does one action, given as for `run`, and returns its result."""
        return await self._result(await self._call(self.stub.Action, *self._action(step)))

    async def command(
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
        return dict(payload(await self._call(self.stub.Command, *call), "result", "result_json"))

    async def run(
        self, steps: Iterable[Step], *, timeout: float | None = None, request_id: str = ""
    ) -> list[Any]:
        """Does actions in order, in one call, and returns their results."""
        results = []
        try:
            async for result in self.run_iter(steps, timeout=timeout, request_id=request_id):
                results.append(result)
        except Error as error:
            error.results = results
            raise
        return results

    async def run_iter(
        self, steps: Iterable[Step], *, timeout: float | None = None, request_id: str = ""
    ) -> AsyncGenerator[Any]:
        """Like `run`, but yields each result as it comes."""
        request, retry = self._run(steps, timeout, request_id)
        try:
            while True:
                call = self.stub.Run(request, timeout=retry.time_left(), metadata=self.metadata)
                try:
                    async for reply in call:
                        if retry.is_new(reply.index):
                            yield await self._result(reply.result)
                    return
                except grpc.RpcError as failure:
                    await asyncio.sleep(retry.delay(failure))
                finally:
                    call.cancel()
        except asyncio.CancelledError, GeneratorExit:
            await self._abandon(retry)
            raise

    async def read_file(self, source: FileSource) -> bytes:
        """The content of a `File`, a file's id, or a screenshot's, PDF's or download's result."""
        found = locate_file(source)
        if isinstance(found, bytes):
            return found

        async def read(request: control.ReadFileRequest, **options: Any) -> bytes:
            return b"".join([piece.data async for piece in self.stub.ReadFile(request, **options)])

        return await self._call(read, found, self._retry())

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
        """Subscribes to events. The stream is live once awaited, or entered with `async with`."""
        request = self._events(types, after=after, max_events=max_events, url=url, bodies=bodies)
        return EventStream(self.stub.StreamEvents, request, self.metadata, self._retry(timeout))

    async def _result(self, response: ActionResponse) -> Any:
        result = result_of(response)
        if file := value_file(response):
            result.value = json.loads(await self.read_file(file))
        return result

    async def _call[T](
        self, method: Callable[..., Awaitable[T]], request: object, retry: Retry
    ) -> T:
        try:
            while True:
                try:
                    return await method(request, timeout=retry.time_left(), metadata=self.metadata)
                except grpc.RpcError as failure:
                    await asyncio.sleep(retry.delay(failure))
        except asyncio.CancelledError:
            await self._abandon(retry)
            raise

    async def _abandon(self, retry: Retry) -> None:
        if retry.own_id:
            request = control.CancelRequest(request_id=retry.own_id)
            # The channel may be closed already.
            with suppress(grpc.RpcError, grpc.aio.UsageError):
                await self.stub.Cancel(request, timeout=CANCEL_LIMIT, metadata=self.metadata)


class EventStream(Subscription):
    """An async iterator of events and gaps that resumes by itself when its connection drops."""

    async def __aenter__(self) -> Self:
        if self._call is None:
            await self._receive()
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event | Gap:
        while not self._finished:
            if item := await self._receive():
                return item
        raise StopAsyncIteration

    async def _receive(self) -> Event | Gap | None:
        while not self._finished:
            try:
                message = await self._open().read()
            except grpc.RpcError as failure:
                await asyncio.sleep(self._broke(failure))
            except asyncio.CancelledError:
                # gRPC reports `close` as a cancellation, and ends the call when a task that reads
                # it is cancelled. The next read resumes, so `wait_for(anext(stream))` loses nothing.
                self._call = None
                task = asyncio.current_task()
                if not self._finished or (task and task.cancelling()):
                    raise
            else:
                return self._advance(message or None)
        return None
