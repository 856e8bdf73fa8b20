# Needs Rust and Python 3.11 or later. Everything else is installed into .venv.

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
RUST_SOURCES := Cargo.toml Cargo.lock $(shell find src -name '*.rs')
# A file stays on one worker, so that its fixtures are fitted once.
IN_PARALLEL := --numprocesses auto --maxprocesses 8 --dist loadfile
export PYO3_PYTHON := $(abspath $(BIN)/python)

WHEELS := $(foreach cpu,x86_64 aarch64,wheel-$(cpu)-gnu wheel-$(cpu)-musl)

.PHONY: demo test test-slow test-jvm lint docs wheels $(WHEELS) install dev clean

demo: install
	$(BIN)/python examples/demo.py

test: install dev
	cargo test --locked --lib
	$(BIN)/python -m pytest $(IN_PARALLEL)

# The Rust interface, and the simulations, clusters and large fits that take seconds each.
test-slow: install dev
	cargo test --locked --test '*'
	cargo test --locked --doc
	$(BIN)/python -m pytest $(IN_PARALLEL) -m "slow and not jvm"

# The exports in Spark and JPMML-Evaluator. It needs Java 17 or later.
test-jvm: install dev $(VENV)/.jvm
	$(BIN)/python -m pytest -m jvm

lint: install dev
	cargo fmt --check
	cargo clippy --locked --all-targets --all-features -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy

docs: install $(VENV)/.docs
	$(BIN)/mkdocs build --strict

# Linux wheels for x86-64 and Arm, with glibc and with musl, in dist/. Zig links them all.
wheels: $(WHEELS)

wheel-%: target = $(subst -,-unknown-linux-,$(@:wheel-%=%))
wheel-%-gnu: platform = manylinux2014
wheel-%-musl: platform = musllinux_1_2
$(WHEELS): $(VENV)/.wheels
	rustup target add $(target)
	PATH="$(abspath $(BIN)):$$PATH" maturin build --release --locked --zig --out dist \
		--target $(target) --compatibility $(platform)

install: $(VENV)/.installed
dev: $(VENV)/.dev

clean:
	rm -rf $(VENV) target dist site python/exactboost/_core.*.so

$(VENV)/.created:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	touch $@

$(VENV)/.installed: $(VENV)/.created pyproject.toml $(RUST_SOURCES)
	@echo "Building exactboost. The first build takes a minute or two."
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev $(VENV)/.docs $(VENV)/.jvm $(VENV)/.wheels: $(VENV)/.%: $(VENV)/.created pyproject.toml
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
