PYTHON ?= python3
BIN := .venv/bin
PARALLEL := -n 2 --dist loadgroup
# The tests start many processes, each of which would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-all lint screenshots

# For example: make run OPTIONS="--host 0.0.0.0 --port 8080"
run: .venv/installed
	$(BIN)/shakeup-server serve --demo $(OPTIONS)

# What needs no other process, and one real path from upload to reveal. See tests/tiers.py.
test: .venv/installed-for-tests
	$(BIN)/pytest $(PARALLEL) -m "not processes" $(OPTIONS)

test-all: test
	$(BIN)/pytest $(PARALLEL) -m processes
	$(BIN)/python -m tests.on_postgres $(PARALLEL) -m database

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/djlint --quiet --lint --check templates
	$(BIN)/mypy
	$(BIN)/lint-imports

screenshots: .venv/installed-for-tests
	$(BIN)/python -m docs.screenshots

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Shakeup needs Python 3.11 or later: make PYTHON=python3.11")'
	@echo "Installing into .venv. The first time takes a minute or two."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	touch $@

.venv/installed-for-tests: .venv/installed client/pyproject.toml
	$(BIN)/pip install --quiet --no-compile -e ".[test,lint]" -e "./client[kaggle]"
# The LTI tests use its protocol classes alone. Its dependencies would replace Shakeup's.
	$(BIN)/pip install --quiet --no-deps lti-consumer-xblock==11.4.4
	touch $@
