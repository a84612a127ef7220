"""Read users' YAML into typed records, with messages that name the key at fault."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    field_validator,
    model_validator,
)

from surgikey.errors import InputError, choices_hint
from surgikey.typed import DOUBTFUL, as_name, tidied

MAX_BYTES = 1_000_000
MOST_VALUES = 100_000
"""With each alias counted for all that it stands for."""
COMMAS = ". Write numbers with a decimal point and no mark for thousands, and lists as in [1.5, 2]"


def with_slashes(path: Any) -> Any:
    """A path that was typed on Windows."""
    return path.replace("\\", "/") if isinstance(path, str) else path


UserPath = Annotated[Path, BeforeValidator(with_slashes), AfterValidator(Path.expanduser)]


class Record(BaseModel):
    """Typed, unchangeable data that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _keys_in_any_case(cls, data: Any) -> Any:
        return by_name(data.items()) if isinstance(data, dict) else data

    @field_validator("*", mode="wrap")
    @classmethod
    def _values_as_typed(cls, value: Any, read: Callable[[Any], Any]) -> Any:
        """A value is tidied only if it does not fit as it is, so that paths and names keep their spelling."""
        try:
            result = read(value)
        except ValidationError as error:
            if error.errors()[0]["type"] == "value_error":
                raise
            try:
                return read(tidied(value))
            except ValidationError:
                raise error from None
        if isinstance(result, int) and isinstance(value, str) and DOUBTFUL.fullmatch(value):
            raise ValueError(f"'{value}' may be {result} or {result}000; write it without a mark")
        return result


def by_name(pairs: Iterable[tuple[object, Any]]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for key, value in pairs:
        if as_name(key) in named:
            raise InputError(f"'{as_name(key)}' is given twice")
        named[as_name(key)] = value
    return named


class _Loader(yaml.SafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        @cache
        def values(node: yaml.Node) -> int:
            if isinstance(node, yaml.MappingNode):
                return 1 + sum(values(key) + values(value) for key, value in node.value)
            return 1 + sum(map(values, node.value)) if isinstance(node, yaml.SequenceNode) else 1

        if values(node) > MOST_VALUES:
            raise yaml.MarkedYAMLError(problem=f"it holds more than {MOST_VALUES:,} values, the limit")
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


# YAML 1.1 would read "yes" and a part called "No" as switches, 0100 as octal, and a folder called 2026-01-05 as a date.
# As text they reach pydantic, which knows what each key takes.
for _kind in ("bool", "int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", lambda _, node: node.value)


def parse_yaml(text: str | bytes, source: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = "YAML is laid out with spaces, not tabs" if r"'\t'" in str(error.problem) else error.problem
        raise InputError(f"{source}{line}: {problem}") from error
    except RecursionError as error:
        raise InputError(f"{source} is nested too deeply") from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{source} is not YAML in UTF-8: {error}") from error


def read_small(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes, the limit for such a file")
    return path.read_bytes()


def read_mapping(path: Path) -> dict[str, Any]:
    """The keys and values of a YAML file; none for an empty one."""
    data = parse_yaml(read_small(path), str(path))
    if not isinstance(data, dict | None):
        raise InputError(f"{path} must hold lines of the form 'key: value'")
    return data or {}


def validate[R: Record](kind: type[R], data: dict[str, Any], source: str) -> R:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        problems = error.errors()
        # A misspelt key also shows up as a missing one; the misspelling is the cause.
        problem = next((each for each in problems if each["type"] == "extra_forbidden"), problems[0])
        key = ".".join(part for part in problem["loc"] if isinstance(part, str))
        if problem["type"] == "extra_forbidden":
            raise InputError(f"{source}: unknown key '{key}'. {choices_hint(key, dotted_keys(kind))}") from error
        reason = problem["msg"].removeprefix("Value error, ")
        if problem["type"] in ("too_long", "int_parsing", "float_parsing", "tuple_type"):
            reason += COMMAS * ("," in str(problem["input"]))
        raise InputError(": ".join(filter(None, (source, key, reason)))) from error


def dotted_keys(kind: type[Record]) -> list[str]:
    """Every key of a record, as `section.key` where records nest."""
    keys = []
    for name, field in kind.model_fields.items():
        options = getattr(field.annotation, "__args__", (field.annotation,))
        nested = [option for option in options if isinstance(option, type) and issubclass(option, Record)]
        keys += [f"{name}.{key}" for key in dotted_keys(nested[0])] if nested else [name]
    return keys
