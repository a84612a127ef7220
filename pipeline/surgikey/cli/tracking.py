"""The commands that follow instruments through video, without a 3D model."""

from typing import Annotated

import typer

from surgikey.cli.display import ConsoleProgress, print_result
from surgikey.cli.options import Changes, Config, Device, Json, Out, parse_changes
from surgikey.errors import InputError

tracker = typer.Typer(help="Train a video tracker on labelled frames, and score it.", no_args_is_help=True)

RANGE = "FIRST:END"
FRAMES_HELP = "Only these frames, counted from 0: 0:200 ends before frame 200, and 200: starts at it."
FIRST_HELP = "The number that the labels give to the video's first frame."
EACH_HELP = "Give it once, or once for each video."
Frames = Annotated[str | None, typer.Option(metavar=RANGE, help=FRAMES_HELP)]
Points = Annotated[list[str] | None, typer.Option("--point", metavar="NAME", help="Only this point. Repeatable.")]


@tracker.command()
def train(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="VIDEO LABELS [VIDEO LABELS]...",
            help="A video or a folder of frames, then its labels: surgikey's CSV, DeepLabCut's CSV or RMIT text.",
        ),
    ],
    method: Annotated[str, typer.Option(help="learned, a small network; or boosted, the 2012 detector.")] = "learned",
    frames: Annotated[list[str] | None, typer.Option(metavar=RANGE, help=f"{FRAMES_HELP} {EACH_HELP}")] = None,
    first_frame: Annotated[list[int] | None, typer.Option(help=f"{FIRST_HELP} {EACH_HELP}")] = None,
    points: Points = None,
    config: Config = "default",
    changes: Changes = None,
    out: Out = "runs",
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Learn to follow tools from some labelled frames."""
    from surgikey import api

    if len(sources) == 1:
        raise InputError(f"name the file of labels after {sources[0]}")
    result = api.tracker_train(
        *sources,
        method=method,
        frames=list(frames or ()),
        first_frame=first_frame,
        points=points or (),
        config=config,
        set=parse_changes(changes),
        out=out,
        device=device,
        progress=ConsoleProgress(),
    )
    print_result(result, as_json)


@tracker.command()
def score(
    tracks: Annotated[str, typer.Argument(help="The CSV file from `track`.")],
    labels: Annotated[str, typer.Argument(help="The labels, in any format that `tracker train` reads.")],
    points: Points = None,
    frames: Frames = None,
    first_frame: Annotated[int | None, typer.Option(help=FIRST_HELP)] = None,
    as_json: Json = False,
) -> None:
    """Compare tracks with labels. A frame without an answer is a miss."""
    from surgikey import api

    result = api.tracker_score(
        tracks, labels, points=points or (), frames=frames, first_frame=first_frame, progress=ConsoleProgress()
    )
    print_result(result, as_json)


def track(
    model: Annotated[str, typer.Argument(help="The folder from `tracker train`.")],
    video: Annotated[str, typer.Argument(help="A video, or a folder of numbered images.")],
    csv: Annotated[str | None, typer.Option(help="The file to write, with a row for each tool's point.")] = None,
    draw: Annotated[str | None, typer.Option(help="An .mp4 file or a folder for the overlay.")] = None,
    frames: Frames = None,
    tools: Annotated[int | None, typer.Option(help="The most tools to follow; unset, as many as labelled.")] = None,
    as_json: Json = False,
) -> None:
    """Follow tools through a video with a trained tracker."""
    from surgikey import api

    result = api.track(model, video, csv=csv, draw=draw, frames=frames, tools=tools, progress=ConsoleProgress())
    print_result(result, as_json)
