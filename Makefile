PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
CHECKS ?= wheel sdist git extras lowest newest
PLUGINS := $(wildcard examples/dataworth-*)
IN_VENV := env -u CONDA_PREFIX VIRTUAL_ENV="$(abspath $(VENV))" PATH="$(BIN):$$PATH"

.PHONY: demo test lint docs bench wheel check-packages install clean

demo: install
	@mkdir -p build
	@"$(BIN)/python" examples/write_digits.py build/digits.csv
	$(VENV)/bin/dataworth plan build/digits.csv --target digit --example-cost 0.4 --error-cost 5 --predictions 100000 --currency '$$'

test: install $(VENV)/.test $(VENV)/.plugins
	cargo test --quiet -p dataworth-core
	$(IN_VENV) pytest -n auto tests $(wildcard $(PLUGINS:%=%/tests))

lint: install $(VENV)/.test $(VENV)/.lint $(VENV)/.plugins
	$(IN_VENV) ruff check .
	$(IN_VENV) ruff format --check .
	$(IN_VENV) mypy
	$(IN_VENV) python -m mypy.stubtest --mypy-config-file pyproject.toml dataworth._core
	$(IN_VENV) lint-imports
	cargo fmt --all --check
	$(IN_VENV) cargo clippy --quiet --workspace --all-targets -- -D warnings

docs: install $(VENV)/.docs
	rm -rf docs/reference/generated
	$(IN_VENV) sphinx-build --quiet --fail-on-warning --fresh-env docs build/site
	@echo "The manual is in build/site/index.html"

bench: install $(VENV)/.test $(VENV)/.bench
	$(IN_VENV) pytest benches

# For Linux. zig links against glibc 2.17, whichever version this machine has.
wheel: $(VENV)/.packaging
	rm -f dist/*.whl
	$(IN_VENV) maturin build --release --zig --compatibility manylinux2014 --out dist

check-packages: wheel
	$(IN_VENV) .ci/check-packages dist/*.whl $(CHECKS)

# This always runs, so the extension is never stale. Its output is shown only if it fails.
install: $(VENV)/.build
	@output=$$($(IN_VENV) maturin develop --release 2>&1) || { printf '%s\n' "$$output" >&2; exit 1; }

$(VENV)/.build:
	@echo "Installing dataworth into $(VENV). The first build takes a few minutes."
	@$(PYTHON) -m venv $(VENV)
	@"$(BIN)/pip" install --quiet --disable-pip-version-check "pip>=25.1" "maturin>=1.9.4,<2"
	@touch $@

$(VENV)/.test $(VENV)/.lint $(VENV)/.docs $(VENV)/.bench $(VENV)/.packaging: $(VENV)/.%: pyproject.toml | $(VENV)/.build
	"$(BIN)/pip" install --quiet --group $*
	@touch $@

# Without their dependency on dataworth, which pip would look for in a package index.
$(VENV)/.plugins: $(PLUGINS:%=%/pyproject.toml) | $(VENV)/.build
	"$(BIN)/pip" install --quiet --no-deps $(PLUGINS:%=--editable %)
	@touch $@

clean:
	rm -rf $(VENV) target build dist python/dataworth/_core.abi3.so
