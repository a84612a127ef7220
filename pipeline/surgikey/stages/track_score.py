"""A tracker's CSV file and labels in; their agreement out."""

from collections.abc import Sequence
from pathlib import Path

from surgikey.errors import InputError
from surgikey.progress import Progress
from surgikey.results import TrackScore
from surgikey.tracking.label_files import counted_labels, read_labels
from surgikey.tracking.scoring import compare, figures


def score(
    tracks_file: Path, labels_file: Path, points: Sequence[str], frames: range, first: int | None, progress: Progress
) -> TrackScore:
    tracks, labels = read_labels(tracks_file).counted(), counted_labels(labels_file, first, (), progress).within(frames)
    names = labels.checked(tracks.checked(points)) if points else list(filter(tracks.has, labels.names))
    if not names and labels.names:
        raise InputError(
            f"{tracks_file} has the points {', '.join(tracks.names)}, and {labels_file} has {', '.join(labels.names)}; "
            "none is in both"
        )
    if untracked := len(labels.frames.keys() - tracks.frames.keys()):
        progress.note(f"{untracked} labelled frames are not in {tracks_file}, and count as misses; see --frames")
    names = names or tracks.names
    errors = compare(tracks.of_points(names), labels.of_points(names))
    runs = errors.runs()
    return TrackScore(
        **figures(errors.px),
        false_finds=errors.false_finds,
        mean_run=float(runs.mean()) if len(runs) else 0.0,
        figures_by_point={name: figures(errors.px[:, column]) for column, name in enumerate(names)},
    )
