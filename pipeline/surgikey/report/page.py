"""The report: one HTML file with everything inside it, and its plots as PDF beside it."""

import base64
from importlib.resources import files
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from surgikey.config import Settings
from surgikey.keypoints.detectors import DETECTORS
from surgikey.keypoints.frequency import FrequencyMap
from surgikey.keypoints.keypoint_set import FILE_NAME, Keypoints, read_keypoints
from surgikey.report import findings, plots
from surgikey.report.comparison import Choice, Metric, against_baseline, error_estimate, grouped
from surgikey.report.mesh_view import display_mesh, frequency_levels, packed
from surgikey.report.trials import Scored, settings_text
from surgikey.results import Failure
from surgikey.stages import evaluate, frequency, keypoints
from surgikey.store import safe_name
from surgikey.yaml_file import dotted_keys


def write_page(path: Path, title: str, scored: list[Scored], failures: list[Failure]) -> None:
    choices, metrics = findings.choices_of(scored), findings.metrics_of(scored)
    table = findings.paper_table(choices, metrics)
    points = [read_keypoints(keypoints.keypoints(each.run.alone[0]).folder / FILE_NAME)[0] for each in scored]
    environment = Environment(
        loader=PackageLoader(__package__ or "", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["px"] = _figure_text
    page = environment.get_template("page.html.jinja").render(
        title=title,
        scored=scored,
        failures=failures,
        settings=_shared_settings(scored),
        metrics=metrics,
        units=findings.UNITS,
        seeds=max((len(each.val["whole"]) for each in choices), default=0),
        verdicts={metric: findings.verdicts(choices, metric) for metric in metrics},
        ratios={metric: against_baseline(choices, metric) for metric in metrics},
        estimate=error_estimate,
        table=table,
        counts=sorted({nkp for row in table for nkp in row.means_px}),
        figures=_figures(path.parent, choices, metrics),
        details=_details(path.parent, scored, points),
        views=_views(scored, points),
        plotly=files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8"),
    )
    path.write_text(page, "utf-8", "backslashreplace")


def _figure_text(value: float | None) -> str:
    return "-" if value is None else f"{value:.{3 if value < 1 else 2 if value < 100 else 1}f}"


def _shared_settings(scored: list[Scored]) -> str:
    if not scored:
        return ""
    settings, varied = scored[0].run.settings, scored[0].trial.grid
    shared = {key: attrgetter(key)(settings) for key in dotted_keys(Settings) if key not in varied}
    return settings_text({key: value for key, value in shared.items() if value is not None})


def _figures(folder: Path, choices: list[Choice], metrics: dict[Metric, str]) -> dict[str, list[dict[str, str]]]:
    """A figure for each detector, as in the paper, and one for each instrument where detectors can be compared."""
    figures: dict[str, list[dict[str, str]]] = {"detector": [], "instrument": []}
    several = len({each.detector for each in choices}) > 1
    for kind, other in [("detector", "instrument"), ("instrument", "detector")][: 1 + several]:
        for number, (name, own) in enumerate(grouped(choices, attrgetter(kind)).items(), 1):
            file = f"epe_{name}.pdf" if kind == "detector" else f"epe_{number}_{safe_name(name)}.pdf"
            with plots.pdf_file(folder / file) as add:
                svg = add(plots.error_against_count(name, own, attrgetter(other), metrics))
            figures[kind].append({"name": name, "svg": svg, "file": file})
    return figures


def _details(folder: Path, scored: list[Scored], points: list[Keypoints]) -> list[dict[str, Any]]:
    if not scored:
        return []
    details = []
    with plots.pdf_file(folder / "keypoint_errors.pdf") as add:
        for each, chosen in zip(scored, points, strict=True):
            title = each.trial.name if len(each.run.instruments) == 1 else f"{chosen.name} in {each.trial.name}"
            svg = add(plots.error_by_keypoint(title, chosen.names, each.score["per_keypoint_px"]))
            worst = [
                image | {"jpeg": base64.b64encode((each.folder / evaluate.worst_picture(n)).read_bytes()).decode()}
                for n, image in enumerate(each.score["worst"])
            ]
            details.append({"svg": svg, "worst": worst})
    return details


def _views(scored: list[Scored], points: list[Keypoints]) -> dict[str, Any]:
    """What the page's script draws, turned so that the instrument lies flat. Runs share meshes and maps by name."""
    meshes, maps, runs = {}, {}, []
    for each, chosen in zip(scored, points, strict=True):
        first = each.run.alone[0]
        instrument, mesh, heat = first.instrument, first.instrument.shape_hash, None
        if mesh not in meshes:
            meshes[mesh] = display_mesh(instrument), instrument.axes
        if each.run.detector in DETECTORS and (step := frequency.frequency_map(first)).done:
            heat = step.folder.name
            if heat not in maps:
                found = FrequencyMap.load(step.folder / frequency.FILE_NAME)
                levels = frequency_levels(meshes[mesh][0], found)
                maps[heat] = {"levels": packed(levels, "u1"), "peak": found.frequency.max()}
        runs.append(
            {
                "mesh": mesh,
                "map": heat,
                "names": chosen.names,
                "places": (chosen.points_mm @ instrument.axes.T).round(3).T.tolist(),
                "points_mm": chosen.points_mm.round(2).tolist(),
                "errors_px": each.score["per_keypoint_px"],
            }
        )
    return {"meshes": {name: _mesh_json(*each) for name, each in meshes.items()}, "maps": maps, "runs": runs}


def _mesh_json(mesh: Any, axes: np.ndarray) -> dict[str, Any]:
    places = mesh.vertices @ axes.T
    arrays = {axis: packed(column, "f4") for axis, column in zip("xyz", places.T, strict=True)}
    arrays |= {corner: packed(column, "u4") for corner, column in zip("ijk", mesh.faces.T, strict=True)}
    return {"arrays": arrays, "low": places.min(axis=0).tolist(), "high": places.max(axis=0).tolist()}
