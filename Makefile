# `make gen check` does the main job, and `make test` runs every test. docs/ci.md describes all the targets.
#
#   GOLDBIN=path   use this binary instead of building one
#   FILTER=saxpy   only the variants that match
#   SHARD=2/4      only this share of the variants
#   FLAGS=--time   more flags for `goldbin check`

CARGO ?= cargo
CARGO_TARGET_DIR ?= target
REPORTS ?= .goldbin/reports
VENV := .tools/venv
SELECT = $(if $(FILTER),'$(FILTER)') $(if $(SHARD),--shard $(SHARD))

ifndef GOLDBIN
GOLDBIN := $(abspath $(CARGO_TARGET_DIR))/release/goldbin
BUILD := build
endif
export GOLDBIN

# `make -j gen check` must still generate first. Cargo and goldbin use every core by themselves.
.NOTPARALLEL:
.PHONY: all build driver gen check test tools lint test-rust test-suite test-install bench dist
.PHONY: refresh refresh-patch refresh-propose ci-shard ci-merge

all: gen check

build:
	$(CARGO) build --release --locked

driver: $(BUILD)
	@sh scripts/driver.sh

gen: $(BUILD)
	"$$GOLDBIN" gen $(SELECT)

check: driver
	"$$GOLDBIN" check $(SELECT) $(FLAGS)

# Tests

test: lint test-suite test-rust

tools:
	@sh scripts/tools.sh

lint: tools
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets --locked -- -D warnings
	sh scripts/lint.sh

test-suite: driver
	"$$GOLDBIN" gen --locked
	"$$GOLDBIN" check --sanitize

test-rust: tools driver
	PATH="$(CURDIR)/$(VENV)/bin:$$PATH" GOLDBIN_CUDA_PATH="$(CURDIR)/$(VENV)" $(CARGO) test --workspace --locked

# Not part of `test`, since it builds goldbin three times.
test-install: driver dist
	CARGO_TARGET_DIR="$(abspath $(CARGO_TARGET_DIR))" sh scripts/test-install.sh $(FLAGS)

bench: tools driver
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check -r bench/requirements.txt
	$(VENV)/bin/python bench/run.py $(BENCH_ARGS)

dist: $(BUILD)
	sh scripts/dist.sh

# Continuous integration

SHARD_NAME = shard-$(subst /,-of-,$(or $(SHARD),1/1))

ci-shard: driver
	"$$GOLDBIN" gen --locked $(SELECT)
	mkdir -p "$(REPORTS)"
	"$$GOLDBIN" check --sanitize $(SELECT) $(FLAGS) --json "$(REPORTS)/$(SHARD_NAME).json"

ci-merge: $(BUILD)
	"$$GOLDBIN" merge "$(REPORTS)"/shard-*.json \
		--json "$(REPORTS)/report.json" --junit "$(REPORTS)/junit.xml" --html "$(REPORTS)/report.html"

refresh: driver
	sh scripts/refresh.sh run "$(REPORTS)" $(FLAGS)

refresh-patch:
	sh scripts/refresh.sh patch "$(REPORTS)"

refresh-propose:
	sh scripts/refresh.sh propose "$(REPORTS)"
