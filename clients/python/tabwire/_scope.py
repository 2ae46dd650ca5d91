"""What the sync and the asyncio handles share: whom a call is for, and its request."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any, Protocol, Self
from urllib.parse import quote

from tabwire import results
from tabwire._convert import action_request, duration, payload
from tabwire._endpoint import Endpoint
from tabwire._errors import Error, invalid
from tabwire._result import Result
from tabwire._retry import Retry
from tabwire.v1 import browser_control_pb2 as control
from tabwire.v1 import options_pb2
from tabwire.v1.action_pb2 import ActionRequest, ActionResponse
from tabwire.v1.common_pb2 import File
from tabwire.v1.events_pb2 import StreamEventsRequest

type Step = ActionRequest | Mapping[str, Any]
type FileSource = str | File | Result[Any]

_SPEC: Any = options_pb2.spec
_READS = frozenset(
    field.name
    for field in ActionRequest.DESCRIPTOR.oneofs_by_name["action"].fields
    if field.GetOptions().Extensions[_SPEC].access == options_pb2.READ
)


class HasTabId(Protocol):
    """A listed tab, or an action's result."""

    @property
    def tab_id(self) -> int: ...


class Scope[Stub]:
    """A connection, narrowed to a session and perhaps a tab.

    Attributes:
        stub: The generated gRPC stub. Over TCP, give its calls `metadata=handle.metadata`.
        metadata: The token and the session's name, as sent with each call.
        session_name: The session; empty for the default one.
        tab_id: The tab; 0 for the session's current one.
    """

    def __init__(self, stub: Stub, endpoint: Endpoint, retry_for: float) -> None:
        self.stub = stub
        self._endpoint = endpoint
        self._retry_for = retry_for
        self._settings = ActionRequest()
        self._cancellable = False
        self._enter_session("", "")

    def session(
        self,
        name: str,
        *,
        browser: str = "",
        record_network: bool = False,
        expire_after: float | None = None,
    ) -> Self:
        """A handle on a session, which has its own tabs.

        Args:
            name: The session's name, which its tab group shows.
            browser: The browser for a new session, where several are connected.
            record_network: Record the requests of all its tabs, for `network`.
            expire_after: Close it once it has had no call for this many seconds.
        """
        handle = copy(self)
        handle._enter_session(name, browser or self._browser)
        handle._settings = action_request(
            {"record_network": record_network, "expire_after": expire_after}
        )
        return handle

    def tab(self, tab: int | HasTabId) -> Self:
        """A handle on one tab: give its id, an item of `tabs()` or an action's result."""
        handle = copy(self)
        handle.tab_id = tab if isinstance(tab, int) else tab.tab_id
        return handle

    def cancellable(self) -> Self:
        """A handle whose calls stop in the service even when the program is killed.

        They go without a request id, so one whose connection breaks fails with `OUTCOME_UNKNOWN`.
        """
        handle = copy(self)
        handle._cancellable = True
        return handle

    def _enter_session(self, name: str, browser: str) -> None:
        self.session_name = name
        self.tab_id = 0
        self._browser = browser
        # Proxies route by this header, which must be ASCII.
        self.metadata: tuple[tuple[str, str], ...] = (
            ("tabwire-session", quote(name or "default", safe="")),
        )
        if self._endpoint.token:
            self.metadata += (("authorization", f"Bearer {self._endpoint.token}"),)

    def _retry(
        self, timeout: float | None = None, *, acts: bool = False, has_id: bool = False
    ) -> Retry:
        return Retry(self._endpoint.target, self._retry_for, timeout, acts, has_id)

    def _address(
        self, request: ActionRequest | control.CommandRequest | control.RunRequest, acts: bool
    ) -> Retry:
        request.session = request.session or self.session_name
        request.tab_id = request.tab_id or self.tab_id
        request.browser = request.browser or self._browser
        own_id = ""
        if acts and not request.request_id and not self._cancellable:
            own_id = request.request_id = os.urandom(16).hex()
        # To the service, too, a timeout of zero is none.
        timeout = request.timeout.ToNanoseconds() / 1e9 or None
        retry = self._retry(timeout, acts=acts, has_id=bool(request.request_id))
        retry.own_id = own_id
        retry.shorten(request.timeout)
        return retry

    def _action(self, step: Step) -> tuple[ActionRequest, Retry]:
        request = copy(step) if isinstance(step, ActionRequest) else action_request(step)
        request.MergeFrom(self._settings)
        return request, self._address(request, request.WhichOneof("action") not in _READS)

    def _command(
        self,
        method: str,
        params: Mapping[str, Any] | None,
        cdp_session: str,
        timeout: float | None,
        request_id: str,
    ) -> tuple[control.CommandRequest, Retry]:
        try:
            text = json.dumps(dict(params or {}), allow_nan=False)
        except (TypeError, ValueError) as error:
            raise invalid(f"the params of {method} are not a JSON object: {error}") from None
        request = control.CommandRequest(
            method=method, params_json=text, cdp_session=cdp_session, request_id=request_id
        )
        if timeout is not None:
            request.timeout.FromTimedelta(duration(timeout))
        return request, self._address(request, True)

    def _run(
        self, steps: Iterable[Step], timeout: float | None, request_id: str
    ) -> tuple[control.RunRequest, Retry]:
        request = control.RunRequest(request_id=request_id)
        for index, step in enumerate(steps):
            try:
                request.steps.append(
                    step if isinstance(step, ActionRequest) else action_request(step)
                )
            except Error as error:
                refused = invalid(f"step {index}: {error.message}")
                refused.metadata["step"] = str(index)
                raise refused from None
        if timeout is not None:
            request.timeout.FromTimedelta(duration(timeout))
        for step in request.steps:
            step.MergeFrom(self._settings)
            if step.HasField("evaluate"):
                step.evaluate.as_json = True
        return request, self._address(request, True)

    def _tabs(self, url: str) -> control.ListTabsRequest:
        return control.ListTabsRequest(session=self.session_name, browser=self._browser, url=url)

    def _events(self, types: str | Sequence[str], **filters: Any) -> StreamEventsRequest:
        return StreamEventsRequest(
            tab_id=self.tab_id,
            session="" if self.tab_id else self.session_name,
            types=[types] if isinstance(types, str) else types,
            as_json=True,
            **filters,
        )


def result_of(response: ActionResponse) -> Any:
    """Wraps a reply in the class for its action. The caller fetches a value that is in a file."""
    name = response.WhichOneof("result")
    if name is None:
        return Result(response, response)
    message = getattr(response, name)
    result = getattr(results, message.DESCRIPTOR.name)(response, message)
    if name == "evaluate" and not message.HasField("file"):
        result.value = payload(message, "value", "json") if message.WhichOneof("result") else None
    return result


def value_file(response: ActionResponse) -> str:
    """The id of the file that holds a script's value, if it was too large for the reply."""
    return response.evaluate.file.id


def locate_file(source: FileSource) -> bytes | control.ReadFileRequest:
    """The content, if it came in the reply; otherwise the request that fetches it."""
    if isinstance(source, Result):
        file = getattr(source.result, "file", None)
        if file is None:
            raise invalid(f"{type(source).__name__} holds no file; pass one of its File fields")
        if not file.id and hasattr(source.result, "data"):
            return bytes(source.result.data)
        return control.ReadFileRequest(id=file.id)
    return control.ReadFileRequest(id=source if isinstance(source, str) else source.id)
