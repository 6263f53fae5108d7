PYTHON ?= python3
BIN := .venv/bin
# Written once the install has finished.
READY := .venv/.ready
AIRFLOW := .tools/airflow/.ready
AIRFLOW_2 := .tools/airflow2/.ready
LEROBOT := .tools/lerobot/.ready
LLAMA_FACTORY := .tools/llamafactory/.ready
MINESTUDIO := .tools/minestudio/.ready
WEED := .tools/seaweedfs/bin/weed
AZURITE := .tools/azurite/bin/azurite-blob

.PHONY: demo test test-llm test-readers test-services test-slow tools lint install image image-name

demo: $(READY)
	$(BIN)/omnijarvis demo

test: $(READY)
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

test-llm: $(READY)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt 'transformers[serving]'
	$(BIN)/pytest -m real_model -rP --show-capture=stdout

test-readers: $(READY) $(LEROBOT) $(LLAMA_FACTORY) $(MINESTUDIO)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt trl
	$(BIN)/pytest -m readers

tools: $(AIRFLOW) $(if $(shell command -v weed),,$(WEED))

test-services: $(READY) tools
	$(BIN)/pyright --project airflow_dags
	$(BIN)/pytest -m 'services and not slow' -n auto --maxprocesses 2 --dist loadfile --no-loadscope-reorder

test-slow: $(READY) tools $(AIRFLOW_2) $(AZURITE)
	$(BIN)/pytest -m slow -n auto --maxprocesses 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

install: $(READY)

PYTHON_VERSION = $(shell "$(BIN)/python" -c 'import sysconfig; print(sysconfig.get_python_version())')
version = $(shell "$(BIN)/python" -c 'from importlib.metadata import version; print(version("$(1)"))')
REPOSITORY ?= localhost
IMAGE = $(REPOSITORY)/omnijarvis:$(call version,omnijarvis)-py$(PYTHON_VERSION)-beam$(call version,apache-beam)

image: $(READY)
	docker build --file deploy/Dockerfile --platform linux/amd64 --tag $(IMAGE) \
		--build-arg PYTHON_VERSION=$(PYTHON_VERSION) --build-arg BEAM_VERSION=$(call version,apache-beam) .

image-name:
	@echo $(IMAGE)

$(AIRFLOW):
	$(PYTHON) -m venv .tools/airflow
	.tools/airflow/bin/python -m pip install --quiet apache-airflow==3.3.2
	touch $@

# With a later cryptography, Airflow 2 cannot read a connection's password.
$(AIRFLOW_2):
	$(PYTHON) -m venv .tools/airflow2
	.tools/airflow2/bin/python -m pip install --quiet apache-airflow==2.11.2 'cryptography<46'
	touch $@

$(LEROBOT):
	$(PYTHON) -m venv .tools/lerobot
	.tools/lerobot/bin/python -m pip install --quiet lerobot==0.4.4 torch==2.9.1
	touch $@

$(LLAMA_FACTORY):
	$(PYTHON) -m venv .tools/llamafactory
	.tools/llamafactory/bin/python -m pip install --quiet llamafactory==0.9.5 torch==2.9.1 'torchaudio==2.9.*'
	touch $@

# Its converter needs only these few of its dependencies.
$(MINESTUDIO):
	$(PYTHON) -m venv .tools/minestudio
	.tools/minestudio/bin/python -m pip install --quiet av==13.1.0 opencv-python-headless==4.8.0.76 'numpy<2' lmdb rich tqdm
	.tools/minestudio/bin/python -m pip install --quiet --no-deps minestudio==1.1.6
	touch $@

$(WEED):
	micromamba create --yes --quiet --prefix ./.tools/seaweedfs --channel conda-forge seaweedfs

$(AZURITE):
	npm install --silent --global --prefix .tools/azurite azurite@3.37.0

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
