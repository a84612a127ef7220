"""Write docs/settings.md from the settings' declarations and the presets."""

from pathlib import Path
from typing import Any

import yaml

from surgikey.config import PRESETS, Settings
from surgikey.yaml_file import MAX_BYTES, MOST_VALUES

INTRODUCTION = f"""<!-- Written by `make docs` from config.py and configs/. -->
# Settings

`--config` (in make, `CONFIG=`) names a preset or a YAML file, and `--set key=value` changes one setting on top of it.
A file lists only what differs from the defaults; a path in it is relative to the file.

```yaml
dataset: {{size: [1280, 720], train: 2000}}
scene: {{kind: fixed}}
```

Keys and choices may be in any letter case. `1e-3` is a number, and so is `62,5`; a list with decimal commas needs
semicolons, as in `[0; 92,5; 0]`. An unknown or repeated key is an error. This holds for descriptions and sweep files
too. Each may have {MAX_BYTES // 10**6} MB and {MOST_VALUES:,} values.
"""


def page() -> str:
    presets = ["| Preset | Is | Changes |", "|---|---|---|"]
    for name, path in PRESETS.items():
        text = path.read_text("utf-8")
        changes = (
            f"`{section}.{k}={v}`" for section, own in (yaml.safe_load(text) or {}).items() for k, v in own.items()
        )
        presets.append(f"| `{name}` | {text.splitlines()[0].removeprefix('# ')} | {', '.join(changes)} |")
    schema, rows = Settings.model_json_schema(), ["| Setting | Default | Limits | Meaning |", "|---|---|---|---|"]
    for name, entry in schema["properties"].items():
        if "$ref" in entry:
            section = schema["$defs"][entry["$ref"].rpartition("/")[2]]["properties"]
            rows += [_row(f"{name}.{key}", each) for key, each in section.items()]
        else:
            rows.append(_row(name, entry))
    return "\n".join([INTRODUCTION, *presets, "", *rows, ""])


def _row(key: str, entry: dict[str, Any]) -> str:
    kind = entry.get("anyOf", [entry])[0]
    kind = kind.get("prefixItems", [kind])[0]
    limits = f"{kind['minimum']:,} to {kind['maximum']:,}" if "maximum" in kind else ""
    default = "" if entry["default"] is None else f"`{str(entry['default']).lower()}`"
    return f"| `{key}` | {default} | {limits} | {' '.join(entry['description'].split())} |"


if __name__ == "__main__":
    (Path(__file__).parents[1] / "docs/settings.md").write_text(page(), "utf-8")
