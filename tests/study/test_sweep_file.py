import pytest
from hypothesis import given
from hypothesis import strategies as st

from surgikey import api
from surgikey.errors import InputError
from surgikey.geometry.description_file import BUNDLED
from surgikey.study.sweep_file import read_sweep

CLEAN = (
    "instruments: [artery_clamp]\nnkp: [7, 10]\ndetectors: [shi_tomasi]\n"
    "grid: {seed: [0, 1], train.epochs: [5], dataset.size: [64, [64, 48]]}"
)


def read(folder, text, encoding="utf-8", config=None, changes=None):
    (folder / "a.yaml").write_bytes(text.encode(encoding))
    return read_sweep(folder / "a.yaml", config, changes)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "instruments: Artery Clamp\r\nnkp: 7, 10\r\ndetectors: Shi-Tomasi\r\nset:\r\n"
        "grid:\r\n  seed: 0, 1\r\n  train:\r\n    epochs: 5\r\n  dataset: {size: [[64, 64], [64, 48]]}\r\n",
        "instruments:\n- artery-clamp\n- artery_clamp\nnkp: [07, '10', 7]\ndetectors: [ShiTomasi, shi_tomasi]\n"
        "grid: {seed: [0, 1, 01], train.epochs: ['5'], dataset.size: [64, [64, 64], [64, 48]]}",
    ],
)
def test_files_read_alike_however_they_are_typed(tmp_path, text, encoding):
    clean = read(tmp_path, CLEAN)
    assert read(tmp_path, text, encoding) == clean
    assert [(each.seed, each.dataset.size) for each in clean.settings] == [
        (seed, size) for seed in (0, 1) for size in ((64, 64), (64, 48))
    ]


def test_the_command_line_overrules_the_file(tmp_path):
    sweep = read(tmp_path, CLEAN, config="smoke", changes={"seed": 5, "dataset": {"size": 96}})
    ((settings, grid),) = sweep.settings.items()
    assert (settings.seed, settings.dataset.size, settings.dataset.train) == (5, (96, 96), 8)
    assert grid == {"train.epochs": 5}


def test_paths_are_taken_from_the_file(tmp_path):
    for name, text in {"a, b.stl": "", "w.pt": "", "mine.yaml": "seed: 3"}.items():
        (tmp_path / name).write_text(text)
    sweep = read(tmp_path, "config: mine.yaml\ninstruments: a, b.stl\ngrid: {train.weights: w.pt}")
    (settings,) = sweep.settings
    assert (sweep.sources, settings.seed, settings.train.weights) == (
        [str(tmp_path / "a, b.stl")],
        3,
        tmp_path / "w.pt",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "instruments"),
        ("instrument: scissors", "'instruments'"),
        ("instruments: []", "instruments"),
        ("instruments: [sissors]", "'scissors'"),
        ("instruments: [gone.stl]", "gone.stl does not exist"),
        ("instruments: scissors\nnkp: [7, 3]", "4 to 100"),
        ("instruments: scissors\nnkp: [7.5]", "nkp"),
        ("instruments: scissors\ndetectors: [surf]", "surf"),
        ("instruments: scissors\nconfig: quik", "'quick'"),
        ("instruments: scissors\ngrid: {sede: [1]}", "'seed'"),
        ("instruments: scissors\ngrid: {seed: []}", "seed has no values"),
        ("instruments: scissors\ngrid: {seed: [0, -1]}", "seed"),
        ("instruments: scissors\ngrid: {train: [{epochs: 1}]}", "single settings"),
        ("instruments: scissors\ngrid: {train: [null]}", "single settings"),
        ("instruments: scissors\ngrid: {train.epochs: [1], train: {epochs: [2]}}", "twice"),
        ("instruments: scissors\ngrid: {train.weights: [gone.pt]}", "gone.pt does not exist"),
        ("instruments: scissors\ngrid: {seed: [1]}\nset: {seed: 2}", "both"),
        (f"instruments: scissors\ngrid: {{seed: {list(range(999))}, train.batch: {list(range(1, 999))}}}", "limit"),
        ("instruments: scissors\nslurm: {memory: 16}", "slurm.memory.*unit"),
        ("instruments: scissors\nslurm: {wall_time: a}", "slurm.walltime"),
        ("instruments: scissors\nslurm: {queue: 'a; b'}", "slurm.queue"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"a.yaml.*{message}"):
        read(tmp_path, text)


def test_the_papers_study_is_planned_on_one_set_of_renders_for_each_instrument(tmp_path):
    plan = api.sweep("paper_sweep", out=tmp_path / "runs", device="cpu", dry_run=True)
    assert {(run.instrument, run.detector, run.nkp) for run in plan.runs} == {
        (name, detector, nkp) for name in BUNDLED for detector in ("sift", "orb") for nkp in (7, 10, 15, 20, 35, 40)
    }
    assert plan.to_make == {"renders": 20, "frequency": 10, "keypoints": 60, "datasets": 60, "models": 60, "scores": 60}
    assert plan.report is None and not any(tmp_path.iterdir())


@given(
    st.sets(st.integers(4, 100), min_size=1, max_size=3),
    st.sets(st.sampled_from(["sift", "orb", "fps"]), min_size=1),
    st.integers(1, 2),
    st.integers(1, 2),
)
def test_a_stage_is_planned_once_for_what_it_depends_on(tmp_path_factory, counts, detectors, seeds, batches):
    file = tmp_path_factory.mktemp("plan") / "a.yaml"
    grid = {"seed": list(range(seeds)), "train.batch": [4, 8][:batches]}
    file.write_text(
        str({"instruments": "tweezers", "nkp": sorted(counts), "detectors": sorted(detectors), "grid": grid})
    )
    made = api.sweep(file, out=file.parent, device="cpu", dry_run=True).to_make
    detecting = len(detectors - {"fps"})
    assert made["renders"] == seeds * (3 + bool(detecting)) and made["refinements"] == seeds
    assert made["keypoints"] == len(counts) * (seeds * detecting + ("fps" in detectors))
    assert made["models"] == batches * made["datasets"] == batches * seeds * len(counts) * len(detectors)
