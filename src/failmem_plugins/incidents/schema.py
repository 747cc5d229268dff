"""From JSON to request classes, with errors that name the field, and back to a JSON Schema."""

import json
from collections.abc import Callable, Mapping
from typing import Any, Literal, NewType, TypeVar, get_args, get_origin

import attrs
import cattrs
from cattrs.gen import make_dict_structure_fn
from cattrs.v import format_exception

from failmem import FailmemError, redact
from failmem.kit import code, one_line, printable

INPUT_LIMIT = 1 << 20
TEXT_LIMIT = 4000
CONFIDENCES = ("low", "medium", "high", "unknown")

#: Text that is looked up or hashed and never stored as it came, so it is not redacted.
Name = NewType("Name", str)
#: A value that the evidence gate checks, in its canonical spelling.
Word = NewType("Word", str)
Share = NewType("Share", float)
Confidence = NewType("Confidence", str)

Request = TypeVar("Request")


def about(description: str, default: Any = attrs.NOTHING, **schema: Any) -> Any:
    """A field with its part of the schema. `needed` marks one that the evidence gate asks for."""
    return attrs.field(default=default, metadata={"description": description, **schema})


def parse(raw: bytes) -> Any:
    _check_size(len(raw))
    if not raw.strip():
        raise FailmemError("the input is empty: give one JSON object on standard input")
    try:
        return json.loads(raw)
    except RecursionError:
        raise FailmemError("the input is nested too deeply") from None
    except json.JSONDecodeError as error:
        line = redact(error.doc.split("\n")[error.lineno - 1])
        place = f"line {error.lineno}, column {error.colno}, in {code(line)}"
        raise FailmemError(f"the input is not valid JSON at {place}: {error.msg}") from None
    except ValueError as error:
        raise FailmemError(f"the input is not valid JSON: {error}") from None


def structure(fields: Any, kind: type[Request]) -> Request:
    """Check `fields` and give the request, whose texts are redacted and cut to TEXT_LIMIT."""
    if not isinstance(fields, Mapping):
        raise FailmemError("the input must be one JSON object")
    try:
        compact = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
        _check_size(len(compact.encode(errors="replace")))
        return _converter.structure(fields, kind)
    except RecursionError:
        raise FailmemError("the input is nested too deeply") from None
    except cattrs.BaseValidationError as error:
        faults = [f.rpartition(" @ $") for f in cattrs.transform_error(error, "$", _explain)]
        lines = [f"{path[1:]}: {fault}" if path else fault for fault, _, path in faults[:8]]
        raise FailmemError("; ".join(lines)) from None


def clean(text: str) -> str:
    return redact(printable(text)).strip().encode()[:TEXT_LIMIT].decode(errors="ignore")


def canonical(word: str) -> str:
    return "_".join(word.lower().replace("-", " ").split())


def json_schema(kind: Any) -> dict[str, Any]:
    if attrs.has(kind):
        fields = attrs.fields(kind)
        properties = {field.name: json_schema(field.type) | field.metadata for field in fields}
        required = [
            field.name
            for field in fields
            if properties[field.name].pop("needed", field.default is attrs.NOTHING)
        ]
        shape = {"properties": properties, "required": required, "additionalProperties": False}
        return {"type": "object", **shape}
    options = get_args(kind)
    if get_origin(kind) is Literal and type(options[0]) is int:  # Gemini takes no enum of numbers
        return {"type": "integer", "minimum": min(options), "maximum": max(options)}
    if get_origin(kind) is Literal:
        return {**json_schema(type(options[0])), "enum": list(options)}
    if get_origin(kind) is tuple:
        return {"type": "array", "items": json_schema(options[0])}
    if options:  # an optional value
        return json_schema(options[0])
    if kind is Share:
        return {"type": "number", "minimum": 0, "maximum": 1}
    if kind is Confidence:
        return {"anyOf": [{"type": "string", "enum": list(CONFIDENCES)}, json_schema(Share)]}
    return {"type": {int: "integer", bool: "boolean"}.get(kind, "string")}


def _check_size(size: int) -> None:
    if size > INPUT_LIMIT:
        raise FailmemError("the input is over the limit of 1 MiB")


def _explain(error: BaseException, kind: Any) -> str:
    if isinstance(error, cattrs.ForbiddenExtraKeysError):
        unknown = one_line(redact(", ".join(sorted(error.extra_fields))), 120)
        known = ", ".join(field.name for field in attrs.fields(error.cl))
        return f"unknown field {unknown} (the fields are {known})"
    if isinstance(error, KeyError):
        return "is required"
    return str(error) if isinstance(error, ValueError) else format_exception(error, kind)


def _exactly(value: Any, kind: Any) -> Any:
    if type(value) is not kind:
        names = {str: "a string", bool: "true or false", list: "a list", dict: "an object"}
        raise ValueError(f"must be {names[kind]}")
    return value


def _choice(value: Any, kind: Any) -> Any:
    spelled = canonical(str(value))
    for option in get_args(kind):
        if spelled == str(option) or (type(value) is float and value == option):
            return option
    raise ValueError(f"must be one of {', '.join(map(str, get_args(kind)))}")


def _count(value: Any, _: object) -> int:
    if (digits := str(value).removesuffix(".0")).isdecimal() and int(digits):
        return int(digits)
    raise ValueError("must be a whole number from 1")


def _share(value: Any, _: object = None) -> float:
    try:
        if 0 <= (number := float(str(value))) <= 1:
            return number
    except ValueError:
        pass
    raise ValueError("must be a number from 0 to 1")


def _confidence(value: Any, _: object) -> str:
    if (word := canonical(str(value))) in ("", *CONFIDENCES):
        return word
    try:
        number = _share(value)
    except ValueError:
        raise ValueError(f"must be {', '.join(CONFIDENCES)}, or a number from 0 to 1") from None
    return "high" if number >= 0.8 else "medium" if number >= 0.5 else "low"


def _object(kind: type) -> Any:
    strict: Any = make_dict_structure_fn(kind, _converter, _cattrs_forbid_extra_keys=True)
    # Clients send null for a field that they leave out.
    return lambda value, _: strict(
        {name: part for name, part in _exactly(value, dict).items() if part is not None}, kind
    )


def _list(value: Any, kind: Any) -> tuple[Any, ...]:
    return tuple(_converter.structure(part, get_args(kind)[0]) for part in _exactly(value, list))


def _generic(origin: object) -> Callable[[Any], bool]:
    return lambda kind: get_origin(kind) is origin


_converter = cattrs.Converter()
_converter.register_structure_hook(str, lambda value, _: clean(_exactly(value, str)))
_converter.register_structure_hook(bool, _exactly)
_converter.register_structure_hook(int, _count)
_converter.register_structure_hook(Name, lambda value, _: printable(_exactly(value, str)).strip())
_converter.register_structure_hook(Word, lambda value, _: canonical(clean(_exactly(value, str))))
_converter.register_structure_hook(Share, _share)
_converter.register_structure_hook(Confidence, _confidence)
_converter.register_structure_hook_func(_generic(Literal), _choice)
_converter.register_structure_hook_func(_generic(tuple), _list)
_converter.register_structure_hook_factory(attrs.has, _object)
