PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

run: .venv/.installed
	$(BIN)/python app.py

# Two workers take a file at a time. With more threads each, they would only wait for one another.
test: .venv/.developing .venv/.browser
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -e ".[parler]"
	touch $@

.venv/.developing: .venv/.installed
	$(BIN)/pip install -e ".[parler,dev]"
	touch $@

# Where the download fails, the tests end with a line that says what was left untested.
.venv/.browser: .venv/.developing
	-command -v chromium || command -v chromium-browser || { $(BIN)/playwright install --only-shell chromium && touch $@; }
