# `make` lists the targets. ARGS passes more flags, as in: make search ARGS="--rows 500"
RUN ?= runs/quora
DATA ?= quora
CONFIG ?=
# The guide (value, max-value, seq2seq or a checkpoint file) and its weight k
GUIDE ?=
K ?=
PYTHON ?= python3
# Another index for torch, such as https://download.pytorch.org/whl/cpu for a small build without CUDA
TORCH_INDEX ?=
VENV ?= .venv

BIN = $(VENV)/bin
FLAGS = --run "$(RUN)" $(addprefix --config ,$(CONFIG)) $(ARGS)
GUIDED = $(if $(GUIDE),--guide "$(GUIDE)") $(addprefix --k ,$(K))

.PHONY: help install parser test lint pytest default demo train-lm collect thesis train-guide search sweep rounds report dashboard bench gpu-check
help:
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' Makefile | expand -t 14

install: $(VENV)/installed ## Create .venv and install the package
# Python compiles the few modules that are used when it first imports them, which is quicker than compiling all.
unexport PYTHONDONTWRITEBYTECODE
$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q --no-compile -c constraints.txt $(addprefix --index-url ,$(TORCH_INDEX)) torch
	$(BIN)/pip install -q --no-compile -c constraints.txt -e ".[dev]"
	touch $@

# conda-forge's build of the parser, where there is micromamba; otherwise spaCy's own download
parser: $(VENV)/parser ## Install the parser that simplifying needs
$(VENV)/parser: $(VENV)/installed
	if command -v micromamba >/dev/null; then \
	  rm -rf $@ && micromamba create -q -y --no-deps -c conda-forge -p "$(abspath $@)" spacy-model-en_core_web_sm && \
	  $(BIN)/python -c 'import glob, shutil, sysconfig; [shutil.copytree(p, sysconfig.get_path("purelib") + "/" + p.split("/")[-1], dirs_exist_ok=True) for p in glob.glob("$@/en_core_web_sm*")]'; \
	else $(BIN)/python -m spacy download en_core_web_sm; fi
	touch $@

test: install parser ## Run ruff, mypy, the import contracts and pytest
	$(MAKE) -j 2 lint pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

pytest: install parser
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal

default: install ## Rebuild the shipped adapters from lessons/. It resumes, and takes about four hours on two cores
	$(BIN)/python -m lightning_upsa.training.default lessons runs/default

demo: install ## Run the whole loop on the bundled sample, and print paraphrases
	$(BIN)/upsa fit sample --run runs/demo --set models.fluency=lstm
	$(BIN)/upsa collect --run runs/demo --config upsa-tuned
	$(BIN)/upsa search sample --run runs/demo --config upsa-tuned --k 0.2 --examples 0
	$(BIN)/upsa report --run runs/demo
	$(BIN)/upsa search sample --run runs/demo --examples 10 --set effort=quick

# In a run of its own, since the other targets default to the tuned recipe
THESIS = --run "$(if $(filter file,$(origin RUN)),runs/thesis,$(RUN))"
THESIS_FLAGS = $(THESIS) $(addprefix --config ,upsa $(CONFIG)) $(ARGS)
SHARED = $(addprefix --devices ,$(DEVICES)) $(THESIS_FLAGS)
thesis: install ## Run the thesis's experiment, and write the report. SWEEP has the sweep's flags; DEVICES shares out the rest
	$(BIN)/upsa train-lm "$(DATA)" $(SHARED)
	$(BIN)/upsa collect $(SHARED)
	for guide in value max-value seq2seq; do $(BIN)/upsa train-guide $$guide $(SHARED) || exit; done
	$(BIN)/upsa sweep "$(DATA)" --any-k $(SWEEP) $(THESIS_FLAGS)
	$(BIN)/upsa report $(THESIS)

train-lm: install ## Train the language model on DATA
	$(BIN)/upsa train-lm "$(DATA)" $(FLAGS)

collect: install ## Search training sentences and store the trajectories
	$(BIN)/upsa collect $(FLAGS)

train-guide: install ## Train GUIDE on the trajectories
	$(BIN)/upsa train-guide $(or $(GUIDE),seq2seq) $(FLAGS)

search: install ## Search DATA's test pairs, and score the outputs. With K, compare GUIDE at that weight with no guide
	$(BIN)/upsa search "$(DATA)" $(GUIDED) $(FLAGS)

sweep: install ## Try each guide at k from 0 to 1, and print the thesis's tables
	$(BIN)/upsa sweep "$(DATA)" $(addprefix --guide ,$(GUIDE)) $(FLAGS)

rounds: install ## Collect with GUIDE at weight K, train it further, and repeat
	$(BIN)/upsa rounds "$(DATA)" $(GUIDED) $(FLAGS)

report: install ## Write RUN's results as one HTML page
	$(BIN)/upsa report --run "$(RUN)" $(ARGS)

dashboard: install ## Print the W&B workspace, or save it with ARGS="--entity NAME"
	$(BIN)/upsa dashboard $(addprefix --config ,$(CONFIG)) $(ARGS)

bench: install ## Time the search against a plain implementation
	$(BIN)/upsa bench $(FLAGS)

gpu-check: install ## Test and time training and search on the accelerator, offline, and write runs/gpu-check.json
	$(BIN)/upsa gpu-check $(addprefix --config ,$(CONFIG)) $(ARGS)
