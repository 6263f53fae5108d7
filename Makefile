PYTHON ?= python3
BIN := .venv/bin
# Written once the install has finished.
READY := .venv/.ready

.PHONY: demo test test-llm lint install

demo: $(READY)
	$(BIN)/omnijarvis demo

test: $(READY)
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

test-llm: $(READY)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt 'transformers[serving]'
	$(BIN)/pytest -m real_model -rP --show-capture=stdout

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

install: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
