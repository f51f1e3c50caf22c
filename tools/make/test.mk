# Other files add to `test-tools` (what must be installed first) and to `conformance`.

PYTEST = $(PYTHON) -m pytest
PYTEST_WORKERS ?= 2
PYTEST_PARALLEL = $(PYTEST) -n $(PYTEST_WORKERS) --dist worksteal
E2E ?= tests/e2e
CORPUS ?= ../shared/corpus

# The unit tests that start threads, by themselves or through the HTTP client or the engine.
THREADED_UNIT = $(patsubst tests/unit/%_test.c,%,$(shell \
	grep -lE 'pthread_create|thread_start|net/http\.h|aws/client\.h|parallelism|is_threaded' tests/unit/*_test.c))
# ThreadSanitizer before LLVM 18 cannot start under the wider address randomisation of new kernels.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)

ifeq ($(VARIANT),tsan)
TSAN_SUPPORT := $(OUT)/obj/tests/tsan/jansson.o
LIBRARIES := $(TSAN_SUPPORT) -Wl,--wrap=json_set_alloc_funcs,--export-dynamic $(LIBRARIES)
$(OUT)/libstackctl.a: $(TSAN_SUPPORT)
endif

.PHONY: test test-slow test-tools asan-binary e2e threads optimised sweep conformance conformance-stacks
test-tools: python-tools

test: test-tools ## Install the test tools, then run all but the slow tests under the sanitizers
	@$(MAKE) unit
	@$(MAKE) e2e MARKS='not slow'
	@$(MAKE) threads
	@$(MAKE) optimised

test-slow: test-tools ## Run the tests that wait out real time, or repeat a case many times
	@$(MAKE) histories HISTORIES=2000
	@$(MAKE) e2e MARKS=slow

asan-binary: test-tools
	@$(MAKE) VARIANT=asan all

e2e: asan-binary ## Run the end-to-end tests (E2E="FILE -k NAME" picks some)
	$(PYTEST_PARALLEL) -m 'not conformance$(if $(MARKS), and $(MARKS))' $(E2E)

# The model test's single-threaded histories have nothing to show ThreadSanitizer.
threads: export MODEL_HISTORIES = 20
threads: test-tools ## Run the threaded tests under ThreadSanitizer
	@$(FIXED_ADDRESSES) $(MAKE) --output-sync=target VARIANT=tsan UNIT="$(THREADED_UNIT)" all run-unit
	STACKCTL=build/tsan/stackctl $(FIXED_ADDRESSES) $(PYTEST_PARALLEL) -m threads

# Only this build has the real allocator.
optimised: test-tools ## Run a few end-to-end tests with the optimised binary
	@$(MAKE) VARIANT=release all
	STACKCTL=build/stackctl $(PYTEST_PARALLEL) -m optimised

sweep: asan-binary ## Kill stackctl at every request, and drop every reply, of a stack's whole life
	SWEEP=all $(PYTEST_PARALLEL) -rP tests/e2e/test_sweep.py tests/e2e/cloudcontrol/test_identity.py \
		tests/e2e/cloudformation/test_beside_moto.py tests/e2e/cloudformation/test_custom_resources.py \
		tests/e2e/test_contract.py::test_every_write_may_lose_its_reply

conformance: conformance-stacks ## Check against kro's, ACK's and CEL's own files, in the folder CORPUS

conformance-stacks: asan-binary
	CORPUS=$(CORPUS) $(PYTEST) -m conformance
