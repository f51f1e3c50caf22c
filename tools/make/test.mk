# Other files add to `test-tools` (what must be installed first) and to `conformance`.

PYTEST = $(PYTHON) -m pytest
PYTEST_WORKERS ?= 2
E2E ?= tests/e2e
CORPUS ?= ../shared/corpus

.PHONY: test test-tools asan-binary e2e conformance corpus-stacks
test-tools: python-tools

test: test-tools ## Install the test tools, then run every test under the sanitizers
	@$(MAKE) unit
	@$(MAKE) e2e

asan-binary: test-tools
	@$(MAKE) VARIANT=asan all

e2e: asan-binary ## Run the end-to-end tests (E2E="FILE -k NAME" picks some)
	$(PYTEST) -n $(PYTEST_WORKERS) --dist worksteal -m 'not conformance' $(E2E)

conformance: ## Check against kro's, ACK's and CEL's own files, in the folder CORPUS
