# Each tests/probes/NAME_probe.c is a program through which the Python tests drive one layer.

PROBES := $(patsubst tests/probes/%_probe.c,%,$(wildcard tests/probes/*_probe.c))

$(OUT)/probes/%: $(OUT)/obj/tests/probes/%_probe.o $(OUT)/libstackctl.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBRARIES) -o $@

.PHONY: probes asan-probes
probes: $(PROBES:%=$(OUT)/probes/%)

# After the binary, as both write the same archive.
asan-probes: asan-binary
	@$(MAKE) VARIANT=asan probes

e2e: asan-probes
