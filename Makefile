# Each target first installs and builds whatever it needs.
#
#   make          the build, and .venv/bin/python with Meshwright usable in place
#   make demo     a short tour, side by side with XLA
#   make test     all tests, and `make lint`
#   make test-newest-jax    the tests that use JAX, on its newest supported release
#   make bench    the benchmarks; for example, make bench ARGS="--only loops,softmax"
#   make tensorflow-models    five whole Keras models, beside plain TensorFlow
#   make jax-tests JAX=<checkout>    JAX's own tests; for example, ARGS="lax_test --x64 on"
#   make libraries    Flax, Diffrax, NumPyro and Keras, checked and timed beside XLA
#   make soak     100,000 calls and 2,000 compilations, threads and exits
#   make wheel    a self-contained wheel in dist/
#   make install-check    installs it, and the git URL, in new environments and runs the demo there;
#                 for example, make install-check PYTHONS="python3.11 python3.13"
#   make lint     clang-format, clang-tidy, ruff and mypy
#   make format   reformats the sources
#   make asan, make ubsan, make tsan    the C++ tests under a sanitizer
#   make fuzz     libFuzzer on each parser; for example, make fuzz SECONDS=60 FUZZERS=hlo

PYTHON ?= python3
PYTHONS ?= $(PYTHON)
PRESET ?= $(if $(filter meshwright,$(notdir $(CONDA_PREFIX))),conda,release)
BUILD := build/$(PRESET)
BIN := .venv/bin
# Not `?=`, since shells have a variable of this name.
SECONDS = 600
CLANG_SUFFIX := $(if $(filter conda,$(PRESET)),,-22)
CXX_SOURCES = $(shell find $(wildcard src include tests benchmarks examples) -name '*.h' -o -name '*.cpp')

# CMake finds lit here.
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: all packages demo test bench tensorflow-models jax-tests lint format asan ubsan tsan fuzz clean
.PHONY: libraries soak wheel install-check
.NOTPARALLEL:

all: packages .venv/installed
	@test -f $(BUILD)/build.ninja || cmake --preset $(PRESET)
	@cmake --build $(BUILD)
	@printf '%s\n' "$(CURDIR)/python" "$(CURDIR)/$(BUILD)/python" > \
	  "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')/meshwright.pth"
	@for tool in $(BUILD)/bin/meshwright*; do \
	  test ! -x $$tool || ln -sf ../../$$tool $(BIN)/; done

packages:
ifneq ($(PRESET),conda)
	@scripts/install-packages.sh
endif

.venv/installed: requirements-dev.txt | packages
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement $<
	@touch $@

demo: all
	@$(BIN)/python -m meshwright.demo

# pytest leaves cores idle, so the linters run beside it, and print once it has ended.
test: all
	ctest --preset $(PRESET) --parallel $$(nproc)
	@trap 'kill $$linters' INT; \
	  nice -n 19 $(MAKE) --no-print-directory --old-file=all lint > $(BUILD)/lint.log 2>&1 & \
	  linters=$$!; $(BIN)/pytest; tested=$$?; wait $$linters; linted=$$?; \
	  cat $(BUILD)/lint.log; exit $$((tested || linted))

.PHONY: test-newest-jax
test-newest-jax: all
	@PYTHON=$(PYTHON) scripts/newest-jax-environment.sh build/newest-jax
	@ln -sf $(CURDIR)/$(BUILD)/bin/meshwright build/newest-jax/bin/
	PYTHONPATH=$(CURDIR)/python:$(CURDIR)/$(BUILD)/python \
	  build/newest-jax/bin/python -m pytest tests/python tests/devices tests/distributed

bench: all
	@$(BIN)/python benchmarks/run.py $(ARGS)

tensorflow-models: all
	$(BIN)/pytest -m full_models tests/tensorflow

jax-tests: all
	$(if $(JAX),,$(error Name a checkout of JAX: make jax-tests JAX=<folder>))
	@$(BIN)/python -m scripts.jax_tests "$(JAX)" $(ARGS)

libraries: all
	$(BIN)/pytest -m libraries tests/python
	@$(BIN)/python benchmarks/libraries.py $(ARGS)

soak: all
	$(BIN)/pytest -m soak tests/python

# auditwheel adds the shared libraries that not every Linux has, and finds the platform's tag.
wheel: packages .venv/installed
	rm -rf build/plain-wheel dist/meshwright-*.whl
	$(BIN)/pip wheel --no-deps --wheel-dir build/plain-wheel .
	$(BIN)/auditwheel repair --wheel-dir dist build/plain-wheel/*.whl

install-check: wheel
	$(BIN)/python scripts/check_install.py $(addprefix --python ,$(PYTHONS)) \
	  dist/meshwright-*.whl git+file://$(CURDIR)

lint: all
	@clang-format$(CLANG_SUFFIX) --dry-run --Werror $(CXX_SOURCES)
	$(BIN)/ruff format --check --quiet
	$(BIN)/ruff check --quiet
	$(BIN)/mypy
	$(BIN)/python scripts/clang_tidy.py --tool clang-tidy$(CLANG_SUFFIX) $(BUILD)

format: packages .venv/installed
	@clang-format$(CLANG_SUFFIX) -i $(CXX_SOURCES)
	$(BIN)/ruff check --quiet --fix-only
	$(BIN)/ruff format --quiet

# One build serves both.
ubsan: asan

asan tsan: packages .venv/installed
	@test -f build/$@/build.ninja || cmake --preset $@
	@cmake --build build/$@
	ctest --preset $@ --parallel $$(nproc)

fuzz: all
	@test -f build/fuzz/build.ninja || cmake --preset fuzz
	@cmake --build build/fuzz --target fuzzers
	$(BIN)/python tests/fuzz/make_seeds.py build/fuzz/corpus $(BUILD)/bin/meshwright
	tests/fuzz/run.sh build/fuzz $(SECONDS) $(FUZZERS)

clean:
	rm -rf build .venv
