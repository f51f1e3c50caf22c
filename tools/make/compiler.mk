# The compiler's benchmark, and its check against kro's own examples.

.PHONY: bench-validate conformance-kro
bench-validate: all python-tools ## Compare validating 10,000 nodes with validating 1,000
	@$(PYTHON) tests/bench/validate.py $(OUT)/stackctl

conformance: conformance-kro

conformance-kro: asan-binary
	@$(PYTHON) tests/conformance/kro_conformance.py build/asan/stackctl $(CORPUS)
