import subprocess
import sys

UNGUARDED = """
from surgikey.models.door import contained
from ultralytics.data import build_dataloader

print("script")
with contained():
    loader = build_dataloader(list(range(4)), batch=2, workers=1, shuffle=False)
    print(loader.num_workers, [batch.tolist() for batch in loader])
"""


def test_the_loader_processes_of_gpu_training_do_not_run_the_users_script_again(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(UNGUARDED)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert done.stdout.splitlines() == ["script", "1 [[0, 1], [2, 3]]"], done.stderr
