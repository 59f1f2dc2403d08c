# A thin front to the presets in CMakePresets.json. CMAKE_FLAGS goes to the configure step.
JOBS ?= $(shell nproc)

.PHONY: all run test bench clean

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

bench:
	@cmake/install-packages build test bench
	@cmake --preset test --log-level=NOTICE $(CMAKE_FLAGS) > /dev/null
	cmake --build --preset bench --parallel $(JOBS)
	python3 -m venv build/peers
	build/peers/bin/pip install --quiet --requirement bench/requirements.txt
	build/peers/bin/python bench/run.py $(BENCH_FLAGS)

clean:
	rm -rf build
