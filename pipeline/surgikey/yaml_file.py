"""Read users' YAML into typed records, with messages that name the key at fault."""

from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from surgikey.errors import InputError, choices_hint

MAX_BYTES = 1_000_000


class Record(BaseModel):
    """Typed, unchangeable data that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


R = TypeVar("R", bound=Record)


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


# As booleans "yes" would pass for 1 and a part called "No" would lose its name. Pydantic reads a switch from text.
_Loader.add_constructor("tag:yaml.org,2002:bool", lambda _, node: node.value)
# YAML 1.1 reads 0100 as octal; as text it reaches pydantic, which reads it as a hundred.
_Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: node.value)


def as_name(words: object) -> str:
    """A choice such as `Shi-Tomasi` or `artery clamp` in the spelling of the code."""
    return str(words).strip().lower().replace(" ", "_").replace("-", "_")


def parse_yaml(text: str | bytes, source: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{source}{line}: {error.problem}") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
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


def validate(kind: type[R], data: dict[str, Any], source: str) -> R:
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
        raise InputError(f"{source}: {key}: {reason}") from error


def dotted_keys(kind: type[Record]) -> list[str]:
    """Every key of a record, as `section.key` where records nest."""
    keys = []
    for name, field in kind.model_fields.items():
        options = getattr(field.annotation, "__args__", (field.annotation,))
        nested = [option for option in options if isinstance(option, type) and issubclass(option, Record)]
        keys += [f"{name}.{key}" for key in dotted_keys(nested[0])] if nested else [name]
    return keys
