"""The commands. Each imports the API only when it runs, so that `--help` is quick."""

import io
import os
import signal
import sys
from typing import Annotated, Any

import typer

from surgikey.cli import stored, tracking
from surgikey.cli.display import ConsoleProgress, print_error, print_result, print_sweep
from surgikey.cli.options import Changes, Config, Device, Json, Model, Out, Scheduler, parse_changes
from surgikey.dataset.formats import FORMATS
from surgikey.errors import DISK_FULL, InputError, JobError, RenderError

app = typer.Typer(
    help="Markerless tracking of surgical instruments, learned from their 3D models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

INSTRUMENT_HELP = "tweezers, scissors, retractor, artery_clamp, towel_clamp, a mesh file or a YAML description."
FORMAT_HELP = f"Also write {' or '.join(FORMATS)}."
Instrument = Annotated[str, typer.Argument(help=INSTRUMENT_HELP)]
Instruments = Annotated[list[str], typer.Argument(help=f"{INSTRUMENT_HELP} Several make a class each.")]


@app.command()
def setup(
    python: Annotated[str | None, typer.Option(help="The Python for Blender, if none is found.")] = None,
    as_json: Json = False,
) -> None:
    """Download and install Blender, which rendering needs. `make` does this by itself."""
    from surgikey import api

    print_result(api.setup(python=python, progress=ConsoleProgress()), as_json)


@app.command()
def inspect(instrument: Instrument, config: Config = "default", changes: Changes = None, as_json: Json = False) -> None:
    """Say how an instrument is read: length, units, symmetry, hinge."""
    from surgikey import api

    print_result(api.inspect(instrument, config=config, set=parse_changes(changes)), as_json)


def _add_pipeline_command(verb: str, summary: str) -> None:
    @app.command(verb, help=summary)
    def command(
        instruments: Instruments,
        nkp: Annotated[int, typer.Option(help="Number of keypoints, 4 to 100.")] = 15,
        detector: Annotated[
            str, typer.Option(help="A detector, such as sift or orb; or a choice without one: fps, random or manual.")
        ] = "sift",
        config: Config = "default",
        changes: Changes = None,
        out: Out = "runs",
        workers: Annotated[int | None, typer.Option(help="Blender processes; one for each core, up to 8.")] = None,
        device: Device = "auto",
        scheduler: Scheduler = None,
        format: list[str] | None = typer.Option(None, help=FORMAT_HELP, hidden=verb != "dataset"),  # noqa: B008
        as_json: Json = False,
    ) -> None:
        from surgikey import api

        if format and verb != "dataset":
            raise InputError(f"--format is an option of `dataset`, not of `{verb}`")
        if len(instruments) > 1 and verb == "keypoints":
            raise InputError("`keypoints` takes one instrument at a time")
        options = {"nkp": nkp, "detector": detector, "config": config, "out": out, "workers": workers, "device": device}
        options |= {"format": format} if format else {}
        result = getattr(api, verb)(
            *instruments, **options, set=parse_changes(changes), scheduler=scheduler, progress=ConsoleProgress()
        )
        print_result(result, as_json)


_add_pipeline_command("keypoints", "Choose keypoints where a feature detector fires most often.")
_add_pipeline_command("dataset", "Render and label training, validation and test images.")
_add_pipeline_command("train", "Train YOLO11-pose and its refinement on the instrument's dataset.")
_add_pipeline_command("evaluate", "Score the instrument's model on the test images.")


@app.command()
def sweep(
    file: Annotated[str, typer.Argument(help="A YAML file with instruments, nkp, detectors and perhaps a grid.")],
    config: Annotated[str | None, typer.Option(help="A preset or settings file, in place of the sweep's own.")] = None,
    changes: Changes = None,
    out: Out = "runs",
    workers: Annotated[int | None, typer.Option(help="Jobs at once; one for each core, or for each GPU.")] = None,
    device: Annotated[str, typer.Option(help="auto, cpu, gpu, or GPUs' numbers, as in 0,2.")] = "auto",
    scheduler: Scheduler = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the runs, the reuse and the disk needed.")] = False,
    as_json: Json = False,
) -> None:
    """Evaluate many instruments, detectors, keypoint counts and settings, and report on them."""
    from surgikey import api

    result = api.sweep(
        file,
        config=config,
        set=parse_changes(changes),
        out=out,
        workers=workers,
        device=device,
        scheduler=scheduler,
        dry_run=dry_run,
        progress=ConsoleProgress(),
    )
    if as_json:
        print_result(result, as_json)
    else:
        print_sweep(result)
    if result.failed:
        print_error(f"{len(result.failed)} of {len(result.runs)} runs failed; the same command tries them again")
        raise typer.Exit(1)


@app.command()
def predict(
    model: Model,
    source: Annotated[str, typer.Argument(help="An image, a folder of images, or a video.")],
    csv: Annotated[str | None, typer.Option(help="The file to write, with a row for each keypoint.")] = None,
    draw: Annotated[str | None, typer.Option(help="A folder, image or .mp4 file to draw the keypoints into.")] = None,
    sequence: Annotated[bool, typer.Option("--sequence", help="Follow each instrument from frame to frame.")] = False,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Find keypoints in images or video."""
    from surgikey import api

    result = api.predict(
        model, source, csv=csv, draw=draw, sequence=sequence, device=device, progress=ConsoleProgress()
    )
    print_result(result, as_json)


@app.command()
def pose(
    model: Model,
    left: Annotated[str, typer.Argument(help="An image, a folder or a video: of one camera, or both side by side.")],
    calibration: Annotated[list[str], typer.Option(help="OpenCV's YAML or XML, or ROS camera_info. Repeatable.")],
    right: Annotated[str | None, typer.Argument(help="The same of the right camera.")] = None,
    csv: Annotated[str | None, typer.Option(help="The file to write, with a row for each pose.")] = None,
    draw: Annotated[str | None, typer.Option(help="A folder, image or .mp4 file for the outlines and tips.")] = None,
    sequence: Annotated[bool, typer.Option("--sequence", help="Take a folder's images as a video's frames.")] = False,
    smooth: Annotated[bool, typer.Option("--smooth", help="Steady the poses in a video.")] = False,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Find position, rotation, hinge angle and tip, in millimetres, from one calibrated camera or two."""
    from surgikey import api

    options: dict[str, Any] = {"csv": csv, "draw": draw, "sequence": sequence, "smooth": smooth, "device": device}
    print_result(api.pose(model, left, right, calibration=calibration, **options, progress=ConsoleProgress()), as_json)


@app.command()
def export(
    model: Model,
    format: Annotated[str, typer.Option(help="Only onnx.")] = "onnx",
    out: Out = "runs",
    as_json: Json = False,
) -> None:
    """Write a model as ONNX."""
    from surgikey import api

    print_result(api.export(model, format=format, out=out, progress=ConsoleProgress()), as_json)


app.add_typer(tracking.tracker, name="tracker")
app.command()(tracking.track)
app.command("list")(stored.list_stored)
app.command()(stored.remove)


def main() -> None:
    # Schedulers end a job with SIGTERM. As after Ctrl-C, its workers and drafts then go with it.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # A name may have letters that the terminal's encoding lacks.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # OpenCV would add its own lines to each message about a damaged image.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    # trimesh would load all of Open CASCADE, which only the process that reads STEP needs.
    sys.modules.setdefault("cascadio", None)  # type: ignore[arg-type]
    try:
        app(prog_name="surgikey")
    except (InputError, JobError, RenderError, OSError) as error:
        print_error(error)
        if isinstance(error, OSError) and error.errno in DISK_FULL:
            print_error("the disk is full. Make room (see `list` and `remove`), and the same command carries on")
        sys.exit(2 if isinstance(error, InputError) else 1)
