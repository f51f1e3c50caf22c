# Checks against test data that others wrote, which is not part of the project.

$(OUT)/conformance/%: $(OUT)/obj/tests/conformance/%_conformance.o $(OUT)/libstackctl.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBRARIES) -o $@

.PHONY: conformance conformance-cel
conformance: conformance-cel

conformance-cel: $(OUT)/conformance/cel
	@$< $(CORPUS)/cel/*.jsonl
