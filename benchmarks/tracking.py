"""The evaluation of Sznitman et al. (2012): both methods and the baselines, on halves and on an unseen video.

    python benchmarks/tracking.py VIDEO LABELS [VIDEO LABELS]... [--point joint] [--out runs]

It prints a table for each split, and draws accuracy against threshold and the lengths of correct runs. A frame without
an answer is a miss. Baselines need one tool labelled in every frame; their settings are chosen on the training frames.
"""

import argparse
import tempfile
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from template_trackers import BASELINES, errors_px

from surgikey import api
from surgikey.footage import Footage
from surgikey.tracking.label_files import read_labels
from surgikey.tracking.pyramid import Pyramid
from surgikey.tracking.scoring import CORRECT_PX, THRESHOLDS_PX, Errors, compare, figures


@dataclass
class Clip:
    video: Path
    labels_file: Path
    point: str
    part: slice

    @cached_property
    def whole(self):
        return read_labels(self.labels_file).counted().of_points([self.point])

    @cached_property
    def span(self):
        count = max(self.whole.frames) + 1
        return range(*(round(share * count) for share in (self.part.start, self.part.stop)))

    @cached_property
    def labels(self):
        return self.whole.within(self.span)

    @cached_property
    def truth(self):
        """None unless a baseline can be run."""
        tools = [self.labels.frames.get(number, ()) for number in self.span]
        return np.ravel(tools) if all(len(each) == 1 and np.isfinite(each).all() for each in tools) else None

    @cached_property
    def frames(self):
        return [
            Pyramid(each.read()) for each in Footage.open(self.video, True).frames(print) if each.number in self.span
        ]

    def baseline(self, tracker, restart_px):
        return Errors(errors_px(tracker, self.frames, self.truth, restart_px)[:, None], np.array(self.span), 0)


def within(errors, most_px):
    return figures(np.concatenate([each.px for each in errors]))["within_px"][str(most_px)]


def trained(method, train, test, args):
    files, started = [path for clip in train for path in (clip.video, clip.labels_file)], time.perf_counter()
    spans = [clip.span for clip in train]
    model = api.tracker_train(*files, method=method, frames=spans, config=args.config, out=args.out).model
    remark, errors = f"trained or reused in {time.perf_counter() - started:.0f} s; fps", []
    with tempfile.TemporaryDirectory() as folder:
        for clip in test:
            tracks = api.track(model, clip.video, csv=Path(folder, "tracks.csv"), frames=clip.span)
            errors.append(compare(read_labels(tracks.csv).of_points([clip.point]), clip.labels))
            remark += f" {tracks.fps:.0f}"
    remark += "; false finds a frame " + " ".join(f"{each.false_finds:.3f}" for each in errors)
    return errors, [within(errors, most) for most in THRESHOLDS_PX], remark


def baseline(choices, train, test, restarted):
    def run(tracker, clips, most_px=CORRECT_PX):
        return [clip.baseline(tracker, most_px if restarted else np.inf) for clip in clips]

    def merit(tracker):
        errors = run(tracker, train)
        return within(errors, CORRECT_PX), within(errors, 10)

    best = max(choices, key=merit)
    errors = run(best, test)
    curve = [within(run(best, test, most) if restarted else errors, most) for most in THRESHOLDS_PX]
    return errors, curve, ", ".join(f"{name} {getattr(best, name)}" for name in getattr(best, "__match_args__", ()))


def evaluate(title, train, test, args):
    rows = {method: trained(method, train, test, args) for method in ("learned", "boosted")}
    if all(clip.truth is not None for clip in train + test):
        for name, choices in BASELINES.items():
            rows[f"{name}, once"] = baseline(choices, train, test, restarted=False)
            rows[f"{name}, restarted"] = baseline(choices, train, test, restarted=True)
    figure = Figure(figsize=(12, 4.5), layout="constrained")
    accuracy, lengths = figure.subplots(1, 2)
    print(f"\n{title}\n{'':<26}15 px   20 px   mean px  mean run")
    for number, (name, (errors, curve, remark)) in enumerate(rows.items()):
        runs = np.concatenate([each.runs() for each in errors])
        mean_px, shares = (
            figures(np.concatenate([each.px for each in errors]))["mean_px"],
            dict(zip(THRESHOLDS_PX, curve, strict=True)),
        )
        mean_run = runs.sum() / max(len(runs), 1)
        print(f"{name:<24}{shares[15]:7.1%} {shares[20]:7.1%} {mean_px or np.nan:9.1f} {mean_run:9.0f}  {remark}")
        colour = f"C{number if number < 2 else 1 + number // 2}"
        style = {
            "label": name,
            "color": colour,
            "linestyle": "--" if "restarted" in name else "-",
            "linewidth": 2.5 if number < 2 else 1,
        }
        accuracy.plot(THRESHOLDS_PX, 100 * np.array(curve), **style)
        least = np.arange(1, max(len(clip.span) for clip in test) + 1)
        lengths.plot(
            least,
            100 * (runs * (runs >= least[:, None])).sum(1) / sum(len(each.labels.frames) for each in test),
            **style,
        )
    accuracy.set(xlabel="Threshold (px)", ylabel="Labels answered within it (%)", ylim=(0, 101), title=title)
    lengths.set(
        xlabel=f"Length of a run within {CORRECT_PX} px (frames)",
        ylabel="Frames in runs at least that long (%)",
        xscale="log",
        ylim=(0, 101),
    )
    figure.legend(*accuracy.get_legend_handles_labels(), loc="outside right center")
    figure.savefig(path := args.out / f"tracking-{title.replace(' ', '-')}.png", dpi=120)
    print(path, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--point", default="joint")
    parser.add_argument("--config", default="default")
    parser.add_argument("--out", type=Path, default=Path("runs"))
    args = parser.parse_args()
    pairs = list(zip(args.files[::2], args.files[1::2], strict=True))
    first, second, whole = (
        [Clip(*pair, args.point, slice(*part)) for pair in pairs] for part in ((0, 0.5), (0.5, 1), (0, 1))
    )
    evaluate(f"second half of {' and '.join(video.stem for video, _ in pairs)}", first, second, args)
    for clip in whole if len(whole) > 1 else ():
        evaluate(f"{clip.video.stem} left out", [each for each in whole if each is not clip], [clip], args)


if __name__ == "__main__":
    main()
