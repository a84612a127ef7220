"""The options that several commands take."""

from typing import Annotated, Any

import typer

from surgikey.errors import InputError

Config = Annotated[str, typer.Option(help="A preset (default, paper, demo, quick, smoke) or a YAML file of settings.")]
Changes = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeatable.")]
Device = Annotated[str, typer.Option(help="auto, cpu, gpu, or a GPU's number.")]
Model = Annotated[str, typer.Argument(help="A model folder, or an export of one.")]
Out = Annotated[str, typer.Option(help="The folder that holds all results.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler whose workers do the work.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]


def parse_changes(changes: list[str] | None) -> dict[str, Any]:
    from surgikey.yaml_file import parse_yaml

    parsed = {}
    for change in changes or []:
        key, equals, value = change.partition("=")
        if not equals:
            raise InputError(f"--set {change}: write it as key=value")
        parsed[key.strip()] = parse_yaml(value, f"--set {key}")
    return parsed
