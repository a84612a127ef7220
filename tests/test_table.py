from pathlib import Path

from surgikey.table import write_csv


def test_names_stay_text_and_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "a.csv", ["a", "b", "c", "d"], [[Path("=1+1.png"), "@é", -1.5, "x,y"]])
    assert (tmp_path / "a.csv").read_text("utf-8").splitlines()[1] == './=1+1.png,\'@é,-1.5000,"x,y"'
