"""Turns plain Python values into the schema's messages, and JSON values back."""

import json
import os
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from google.protobuf import json_format, struct_pb2
from google.protobuf.message import Message

from tabwire._errors import invalid
from tabwire.v1.action_pb2 import ActionRequest

type Converter = Callable[[Any], Any]

_ACTIONS = frozenset(it.name for it in ActionRequest.DESCRIPTOR.oneofs_by_name["action"].fields)


def action_request(fields: Mapping[str, Any]) -> ActionRequest:
    """Builds a request from its fields, such as `{"click": {"selector": "#a"}, "timeout": 5}`."""
    try:
        converted = _message(ActionRequest.DESCRIPTOR, fields)
        # Protobuf would keep the last of them without a word.
        if len(named := _ACTIONS.intersection(converted)) > 1:
            raise ValueError(f"give one action at a time, not {' and '.join(sorted(named))}")
        return ActionRequest(**converted)
    except (TypeError, ValueError, OverflowError) as error:
        raise invalid(str(error)) from None


def duration(value: float | timedelta) -> timedelta:
    """Reads a number as seconds."""
    if isinstance(value, timedelta):
        return value
    if not isinstance(value, int | float) or not 0 <= value < 1e9:
        raise invalid(f"{value!r} is not a time; give a number of seconds, 0 or more")
    return timedelta(seconds=value)


def payload(message: Any, as_struct: str, as_json: str) -> Any:
    """The Python value of a message that holds it in one of two fields."""
    if message.HasField(as_json):
        return json.loads(getattr(message, as_json))
    return json_format.MessageToDict(getattr(message, as_struct))


def _message(descriptor: Any, fields: Any) -> Any:
    if isinstance(fields, Message):
        return fields
    if not isinstance(fields, Mapping):
        raise TypeError(f"expected a dict of {descriptor.name}'s fields, not {fields!r}")
    converters = _converters(descriptor)
    converted = {}
    for name, value in fields.items():
        if name not in converters:
            raise ValueError(f"no field {name!r}; {descriptor.name} has {', '.join(converters)}")
        if value is not None:
            try:
                converted[name] = converters[name](value)
            except (TypeError, ValueError) as error:
                raise ValueError(f"{name}: {error}") from None
    return converted


@cache
def _converters(descriptor: Any) -> dict[str, Converter]:
    return {field.name: _field(field) for field in descriptor.fields}


def _field(field: Any) -> Converter:
    if field.message_type and field.message_type.GetOptions().map_entry:
        return lambda items: {_text(key): _text(value) for key, value in dict(items).items()}
    item = _item(field)
    if not field.is_repeated:
        return item
    # A lone string is one item, never a list of its letters.
    return lambda values: [
        item(value)
        for value in ([values] if isinstance(values, str | os.PathLike | Mapping) else values)
    ]


def _item(field: Any) -> Converter:
    if field.enum_type:
        return lambda value: _choice(field.enum_type, value)
    if field.message_type:
        special = _SPECIAL.get(field.message_type.full_name)
        return special or (lambda fields: _message(field.message_type, fields))
    return _text if field.type == field.TYPE_STRING else lambda value: value


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, os.PathLike):
        # The service has another working directory.
        return str(os.path.abspath(value))
    raise TypeError(f"expected a string, not {type(value).__name__}")


def _choice(enum: Any, value: Any) -> int:
    if isinstance(value, int):
        return value
    choice = enum.values_by_name.get(_text(value).upper())
    if choice is None:
        raise ValueError(f"{value!r} is not one of {', '.join(enum.values_by_name).lower()}")
    return int(choice.number)


def _point(value: Any) -> Any:
    if isinstance(value, Message | Mapping):
        return value
    x, y = value
    return {"x": x, "y": y}


def _time(value: float | datetime) -> datetime:
    return (
        value.astimezone(UTC) if isinstance(value, datetime) else datetime.fromtimestamp(value, UTC)
    )


def _json_value(value: Any) -> struct_pb2.Value:
    return json_format.Parse(json.dumps(value, allow_nan=False), struct_pb2.Value())


_SPECIAL: dict[str, Converter] = {
    "google.protobuf.Duration": duration,
    "google.protobuf.Timestamp": _time,
    "google.protobuf.Value": _json_value,
    "tabwire.v1.Point": _point,
}
