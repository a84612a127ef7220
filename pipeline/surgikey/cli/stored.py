"""The commands that look after the output folder."""

from typing import Annotated

import typer

from surgikey.cli.display import print_result
from surgikey.cli.options import Json, Out

NAME_HELP = "A name or path from `list`, a pattern such as 'models/scissors-*', a stage such as renders, or unfinished."
KEPT_SHOWN = 10


def list_stored(out: Out = "runs", as_json: Json = False) -> None:
    """List what is stored, with sizes."""
    from surgikey import api

    found = api.list_stored(out=out)
    if as_json:
        print_result(found, as_json)
        return
    if found.stored:
        print(f"{'size':>9}  {'own':>9}  {'written':<16}  name")
    for each in found.stored:
        state = "" if each.state == "finished" else f"  ({each.state})"
        print(f"{_size(each.size_bytes):>9}  {_size(each.own_bytes):>9}  {each.written}  {each.name}{state}")
    print(f"{_size(found.total_bytes):>9}  in {out}, with shared files counted once")


def remove(
    names: Annotated[list[str], typer.Argument(help=NAME_HELP)],
    out: Out = "runs",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    as_json: Json = False,
) -> None:
    """Delete stored results. Files that surgikey did not write are kept."""
    from surgikey import api

    done = api.remove(*names, out=out, dry_run=dry_run)
    if as_json:
        print_result(done, as_json)
        return
    for name in done.removed:
        print("would remove" if dry_run else "removed", name)
    for path in done.kept[:KEPT_SHOWN]:
        print(f"kept {path}, which is not as surgikey wrote it")
    if len(done.kept) > KEPT_SHOWN:
        print(f"kept {len(done.kept) - KEPT_SHOWN} more such files")
    print("would free" if dry_run else "freed", _size(done.freed_bytes))


def _size(size_bytes: int) -> str:
    return f"{size_bytes / 1e9:.2f} GB" if size_bytes >= 1e9 else f"{size_bytes / 1e6:.1f} MB"
