# Checks against test data that others wrote, which is not part of the project.

CORPUS ?= ../shared/corpus

$(OUT)/conformance/%: $(OUT)/obj/tests/conformance/%_conformance.o $(OUT)/libstackctl.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBRARIES) -o $@

.PHONY: conformance conformance-cel
conformance: conformance-cel ## Run the outside test data in the folder CORPUS, and print the counts

conformance-cel: $(OUT)/conformance/cel
	@$< $(CORPUS)/cel/*.jsonl
