INSTRUMENT ?= scissors
NKP ?= 15
DETECTOR ?= sift
CONFIG ?= default
OUT_DIR ?= runs

# These reach the shell through the environment, so a path with spaces, quotes or $ in it stays a path.
override INSTRUMENT := $(value INSTRUMENT)
override CONFIG := $(value CONFIG)
override OUT_DIR := $(value OUT_DIR)
override PRESET := $(value PRESET)
export INSTRUMENT NKP DETECTOR CONFIG OUT_DIR PRESET SCHEDULER FORMAT

BIN := .venv/bin
READY := .venv/ready
LOCK := $(BIN)/uv pip compile --quiet --upgrade --universal --no-header --no-annotate
ON_CLUSTER := $${SCHEDULER:+--scheduler "$$SCHEDULER"}

.PHONY: help setup demo keypoints dataset train evaluate sweep inspect list test lint bench docs lock

help:
	@echo "make keypoints|dataset|train|evaluate INSTRUMENT=scissors NKP=15 [DETECTOR=sift] [CONFIG=quick] [OUT_DIR=runs]"
	@echo "make dataset INSTRUMENT='scissors tweezers' [FORMAT=coco,bop]"
	@echo "make sweep CONFIG=configs/paper_sweep.yaml [PRESET=smoke] [DRY_RUN=1] [SCHEDULER=address] [OUT_DIR=runs]"
	@echo "make inspect INSTRUMENT=clamp.stl"
	@echo "make list [OUT_DIR=runs]"
	@echo "make demo|setup|test|lint|bench|docs|lock"

setup: $(READY)

$(READY): .python-version requirements.lock blender_scripts/requirements.lock pyproject.toml scripts/setup.sh
	@sh scripts/setup.sh
	@touch $@

# INSTRUMENT is one path if that exists, spaces and all, and else a list.
keypoints dataset train evaluate: $(READY)
	@set -f; set -- "$$INSTRUMENT"; [ -e "$$1" ] || [ -e "$$HOME/$${1#"~/"}" ] || set -- $$INSTRUMENT; \
		$(BIN)/surgikey $@ --nkp "$$NKP" --detector "$$DETECTOR" --config "$$CONFIG" --out "$$OUT_DIR" \
		$(ON_CLUSTER) $${FORMAT:+--format "$$FORMAT"} -- "$$@"

sweep: $(READY)
	@$(BIN)/surgikey sweep --out "$$OUT_DIR" $${PRESET:+--config "$$PRESET"} $(ON_CLUSTER) \
		$(if $(filter-out 0 no false,$(DRY_RUN)),--dry-run) -- "$$CONFIG"

inspect: $(READY)
	@$(BIN)/surgikey inspect --config "$$CONFIG" -- "$$INSTRUMENT"

list: $(READY)
	@$(BIN)/surgikey list --out "$$OUT_DIR"

demo: override CONFIG := demo
demo: evaluate

test: $(READY)
	$(BIN)/pytest -n 2

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: $(READY)
	@$(BIN)/python benchmarks/rendering.py --out "$$OUT_DIR"
	@$(BIN)/python benchmarks/varied_scenes.py --out "$$OUT_DIR"
	@$(BIN)/python benchmarks/commands.py --out "$$OUT_DIR"
	@$(BIN)/python benchmarks/sweeps.py
	@$(BIN)/python benchmarks/networks.py --out "$$OUT_DIR"

docs: $(READY)
	$(BIN)/python scripts/settings_page.py

lock:
	$(LOCK) pyproject.toml --extra cluster --extra dev --python-version 3.14 -o requirements.lock
	$(LOCK) blender_scripts/requirements.in --python-version 3.13 -o blender_scripts/requirements.lock
