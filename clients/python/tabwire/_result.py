"""The base of every action's result."""

from collections.abc import Mapping, MutableSequence
from typing import TYPE_CHECKING, Any

from google.protobuf import text_format
from google.protobuf.message import Message

from tabwire.v1.action_pb2 import ActionResponse, Effects, Observation


class Result[M: Message]:
    """An action's result, whose fields are attributes, and what came with it.

    Attributes:
        result: The result as a protobuf message.
        response: The whole reply as a protobuf message.
    """

    def __init__(self, response: ActionResponse, result: M) -> None:
        self.response = response
        self.result = result

    @property
    def tab_id(self) -> int:
        """The tab that was acted on."""
        return self.response.tab_id

    @property
    def cursor(self) -> str:
        """The event log's position just before the action, for `since` and `after`."""
        return self.response.cursor

    @property
    def effects(self) -> Effects:
        """What the action set off: a navigation, a dialog, new tabs, downloads."""
        return self.response.effects

    @property
    def observation(self) -> Observation:
        """What `observe` asked for."""
        return self.response.observation

    def __repr__(self) -> str:
        fields = text_format.MessageToString(self.result, as_one_line=True, as_utf8=True)
        return f"{type(self).__name__}({fields[:2000]}{'...' if len(fields) > 2000 else ''})"

    # Type checkers see the subclasses' annotations instead, and so catch a misspelt field.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            value = getattr(self.result, name)
            if isinstance(value, Mapping):
                return dict(value)
            return list(value) if isinstance(value, MutableSequence) else value
