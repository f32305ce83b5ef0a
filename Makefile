PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: run test cluster lint benchmark agents

# Index your traces (or, with none, the demo) and serve them. ARGS go to `trace-index serve`.
run: $(VENV)/.with-run
	$(BIN)/trace-index serve $(ARGS)

test: $(VENV)/.with-test
	$(BIN)/python -m pytest --numprocesses auto $(ARGS)

# Export on a real Spark cluster and S3 server, on loopback. It needs Java 17 or later, and SeaweedFS's `weed`.
cluster: $(VENV)/.with-test $(VENV)/.with-spark
	$(BIN)/python -m pytest tests/export/on_a_cluster.py $(ARGS)

lint: $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# ARGS name the traces: see docs/performance.md.
benchmark: $(VENV)/.with-benchmark
	$(BIN)/python -m benchmarks $(ARGS)

# Check the adapters against the newest agent programs. ARGS name some: see docs/runtimes/checking.md.
agents: $(VENV)/.with-mcp
	$(BIN)/python -m agent_checks $(ARGS)

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.with-%: $(VENV)/pyvenv.cfg setup.cfg pyproject.toml
	$(BIN)/python -m pip install --quiet --editable '.$(if $(filter run,$*),,[$*])' $(PIP_ARGS)
	$(BIN)/python -m compileall -q datasette_trace_index
	@touch $@
