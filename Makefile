# A thin front to the presets in CMakePresets.json. CMAKE_FLAGS goes to the configure step.
JOBS ?= $(shell nproc)

VENV = build/venv/bin

.PHONY: all run test wheel test-python bench bench-python clean

all:
	@cmake/install-packages build
	@cmake --preset default --log-level=NOTICE $(CMAKE_FLAGS) > /dev/null
	cmake --build --preset default --parallel $(JOBS)

run: all
	build/fieldgrad run examples/bracket/problem.toml

test:
	@cmake/install-packages build test
	@cmake --preset test --log-level=NOTICE $(CMAKE_FLAGS) > /dev/null
	cmake --build --preset test --parallel $(JOBS)
	build/fieldgrad run examples/bracket/problem.toml
	ctest --preset test --parallel $(JOBS)

# It shares the objects in build/, and leaves an sdist and a self-contained wheel in build/dist.
wheel:
	@cmake/install-packages build python
	python3 -m venv build/venv
	$(VENV)/pip install --quiet --requirement python/requirements.txt
	rm -rf build/dist
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(VENV)/python -m build --no-isolation --sdist --wheel \
	  --config-setting build-dir=build --outdir build/dist
	PATH="$(CURDIR)/$(VENV):$$PATH" auditwheel repair --wheel-dir build/dist build/dist/*.whl
	rm build/dist/*-linux_*.whl

test-python: wheel
	tests/wheel_test.sh build/dist/*.whl
	$(VENV)/pip install --quiet --requirement tests/python/requirements.txt
	$(VENV)/pip install --quiet --force-reinstall --no-deps build/dist/*.whl
	$(VENV)/pytest --quiet

bench-python: test-python
	@cmake/install-packages test
	@cmake --preset test --log-level=NOTICE $(CMAKE_FLAGS) > /dev/null
	cmake --build --preset bench --parallel $(JOBS)
	$(VENV)/python bench/frameworks.py

bench:
	@cmake/install-packages build test bench
	@cmake --preset test --log-level=NOTICE $(CMAKE_FLAGS) > /dev/null
	cmake --build --preset bench --parallel $(JOBS)
	python3 -m venv build/peers
	build/peers/bin/pip install --quiet --requirement bench/requirements.txt
	build/peers/bin/python bench/run.py $(BENCH_FLAGS)

clean:
	rm -rf build
