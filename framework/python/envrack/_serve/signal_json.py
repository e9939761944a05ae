"""Signals as JSON values, and their JSON Schemas."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from .._gym.spaces import Declaration

_JSON_TYPES = {"f32": "number", "f64": "number", "flag": "boolean", "time": "string"}


def plain(signal: Declaration, values: Any) -> Any:
    """Nested lists, with categories by name and times in ISO 8601."""
    array = np.asarray(values).reshape(signal["shape"])
    if signal["type"] == "time":
        return np.datetime_as_string(array.astype("datetime64[ns]"), "s", "UTC").tolist()
    if signal["categories"]:
        return np.asarray(np.array(signal["categories"])[array]).tolist()
    if signal["type"] == "f32":  # Its shortest form costs a model half the tokens.
        return array.astype(str).astype(float).tolist()
    return array.tolist()


def _names(signal: Declaration) -> dict[str, Any]:
    *outer, columns = signal["labels"] or [[]]
    named = {"columns": columns} if columns else {}
    return named | ({"axes": [axis or None for axis in outer]} if any(outer) else {})


def labelled(signal: Declaration, values: Any) -> dict[str, Any]:
    return _names(signal) | {"values": plain(signal, values)}


def labelled_schema(signal: Declaration) -> dict[str, Any]:
    values: dict[str, Any] = {"type": _JSON_TYPES.get(signal["type"], "integer")}
    if signal["categories"]:
        values = {"enum": signal["categories"]}
    for length in reversed(signal["shape"]):
        values = {"type": "array", "items": values, "minItems": length, "maxItems": length}
    properties = {key: {"const": names} for key, names in _names(signal).items()}
    return {
        "type": "object",
        "description": signal["description"],
        "properties": properties | {"values": values},
        "required": [*properties, "values"],
    }


def schema_like(sample: Any) -> dict[str, Any]:
    """For a member of a JSON view, which declares no schema. Any member may be null."""
    kinds = {bool: "boolean", int: "number", float: "number", str: "string", list: "array"}
    return {} if sample is None else {"type": [kinds.get(type(sample), "object"), "null"]}


def action_type(signal: Declaration) -> Any:
    """What pydantic accepts for one part of an action."""
    low, high = signal.get("low"), signal.get("high")
    part: Any = Annotated[float, Field(allow_inf_nan=False, ge=low, le=high)]
    if signal["type"] not in ("f32", "f64"):
        part = Annotated[int, Field(ge=int(signal["low"]), le=int(signal["high"]))]
    # As in an actions file, a whole number is always an index.
    if labels := tuple(name for name in signal["categories"] if not name.lstrip("-+").isdigit()):
        part = part | Literal[labels]
    for length in reversed(signal["shape"]):
        part = Annotated[list[part], Field(min_length=length, max_length=length)]
    return part


def action_meaning(signal: Declaration) -> str:
    lists = [("In order", axis) for axis in signal["labels"]] + [("From 0", signal["categories"])]
    notes = [f"{title}: {', '.join(names)}" for title, names in lists if names]
    return ". ".join(filter(None, [signal["description"], *notes]))


def action_values(signal: Declaration, given: Any) -> Any:
    if isinstance(given, list):
        return [action_values(signal, item) for item in given]
    return signal["categories"].index(given) if isinstance(given, str) else given
