PYTHON ?= python3
MODEL ?= hf:HuggingFaceTB/SmolLM2-1.7B-Instruct:q4_K_M
REPEATS ?= 3
ifeq ($(SIZE)$(EXPERIMENT)$(STORES),)
# The study's trials are published, so its tables need no model. A run would first import 50 GB of weights.
DO ?= status
endif
DO ?= run
SIZE ?= full
ifeq ($(SIZE),short)
# The short form is a rerun, so it does not see the published trials.
EXPERIMENT ?= data/experiments/short.yaml
STORES := data/runs/short
else ifeq ($(SIZE),full)
EXPERIMENT ?= data/experiments/study.yaml
STORES := data/runs/experiments data/published/study data/published/drafts
else
$(error SIZE is full or short, not $(SIZE))
endif
GRID ?= data/batches/cpu.yaml
# Wordings that are given are compared with one another, unguarded.
GUARDS ?= none $(if $(filter file,$(origin WORDINGS)),default)
# SmolLM2 gets the prompt that shows the symptom, and the best that is known. Any other model is measured as it is.
WORDINGS ?= $(if $(findstring hf:HuggingFaceTB/SmolLM2,$(MODEL)),always-call smollm2-tuned,none)
export MODEL
BIN := .venv/bin
READY := .venv/.ready

.PHONY: help setup run lab test pytest check batch figures experiments guard bench reference lock

help:
	@echo "make setup     build the Python environment in .venv"
	@echo "make run       run the four questions before and after a fix (MODEL=llama3.2 REPEATS=10 ARGS='--host URL')"
	@echo "make lab       open the notebooks in JupyterLab (as root: ARGS=--allow-root)"
	@echo "make batch     run a grid of notebooks through papermill (GRID=$(GRID))"
	@echo "make figures   redraw figures/ from data/published, with no server or model"
	@echo "make experiments print the study's tables, with no model (SIZE=short reruns a part; SIZE=full runs what is missing)"
	@echo "make guard     refit the weights of the guard's check to data/published/drafts, with no model"
	@echo "make bench     measure the speed, in about 70 minutes on two idle cores"
	@echo "make reference check the weights converter against transformers"
	@echo "make test      run the linters and all tests"
	@echo "make check     run the linters only"
	@echo "make lock      update requirements.lock from pyproject.toml"

setup: $(READY)

$(READY): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile $$(grep '^uv==' requirements.lock)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps -r requirements.lock -e .
	@# Uncompiled, every start takes three times as long. Other packages' tests are never imported.
	$(BIN)/python -m compileall -qq -j 0 -x '/(tests|third_party)/' .venv/lib lib
	@touch $@

run: $(READY)
	@$(BIN)/toolcall-lab run --model "$$MODEL" --wording $(WORDINGS) --guard $(GUARDS) --repeats $(REPEATS) \
		--output figures/local $(ARGS)

lab: $(READY)
	$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/notebooks/00-start.ipynb $(ARGS)

batch: $(READY)
	@$(BIN)/toolcall-lab batch $(GRID)

figures: $(READY)
	@$(BIN)/toolcall-lab batch data/batches/figures.yaml --again

experiments: $(READY)
ifeq ($(DO),publish)
	xz data/runs/experiments/*.jsonl
	mv -n data/runs/experiments/*.jsonl.xz data/published/study
else
	@$(BIN)/toolcall-lab experiment $(EXPERIMENT) --store $(STORES) \
		--timeout 3600 $(if $(filter run,$(DO)),,--$(DO)) $(ARGS)
endif

guard: $(READY)
	@$(BIN)/python benchmarks/guard_weights.py

bench: $(READY) .venv-bench/.ready
	@$(BIN)/python benchmarks/speed.py --inspect-python .venv-bench/bin/python $(ARGS)

# Inspect AI is kept apart, so that its requirements cannot change the kit's.
.venv-bench/.ready: | $(READY)
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet inspect-ai==0.3.298 openai
	@touch $@

reference: $(READY) .venv-reference/.ready
	@$(BIN)/python benchmarks/conversion.py --reference-python .venv-reference/bin/python $(ARGS)

# The kit itself never needs torch.
.venv-reference/.ready:
	$(PYTHON) -m venv .venv-reference
	.venv-reference/bin/python -m pip install --quiet torch==2.13.0 transformers==5.27.1
	@touch $@

check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# mypy uses one core, so the tests start beside it.
test: $(READY)
	@$(MAKE) --no-print-directory -j 2 check pytest

pytest: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lock: $(READY)
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate -o requirements.lock
