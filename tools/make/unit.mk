# Each tests/unit/NAME_test.c is a cmocka program, and may use tests/unit/support/.

UNIT ?= $(patsubst tests/unit/%_test.c,%,$(wildcard tests/unit/*_test.c))
UNIT_SUPPORT := $(patsubst %.c,$(OUT)/obj/%.o,$(wildcard tests/unit/support/*.c))

$(OUT)/libsupport.a: $(UNIT_SUPPORT)
	@rm -f $@
	@$(AR) rcsT $@ $^

$(OUT)/unit/%: $(OUT)/obj/tests/unit/%_test.o $(OUT)/libsupport.a $(OUT)/libstackctl.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBRARIES) -lcmocka -o $@

.PHONY: unit run-unit
unit: ## Run the unit tests under ASan and UBSan (UNIT="base cel" picks some)
	@$(MAKE) --output-sync=target VARIANT=asan run-unit

run-unit: $(UNIT:%=run-unit-%)

run-unit-%: $(OUT)/unit/% FORCE
	@$<
