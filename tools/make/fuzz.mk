# Each tests/fuzz/NAME_fuzz.c is a libFuzzer target, with seeds in tests/fuzz/seeds/NAME/ and
# perhaps a dictionary, tests/fuzz/NAME.dict. What a run finds stays under build/fuzz/.

FUZZ ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c)) template
SECONDS ?= 60
FUZZ_CC ?= clang
FUZZ_FLAGS ?= -max_len=4096 -timeout=60 -rss_limit_mb=2048

$(OUT)/fuzzers/%: $(OUT)/obj/tests/fuzz/%_fuzz.o $(OUT)/libstackctl.a
	@mkdir -p $(@D)
	@$(LINK) -fsanitize=fuzzer $^ $(LIBRARIES) -o $@

# A template is read as any other file is, but needs seeds and words of its own to be reached.
$(OUT)/fuzzers/template: $(OUT)/fuzzers/graph
	@cp $< $@

.PHONY: fuzz run-fuzz
fuzz: ## Fuzz under ASan and UBSan (FUZZ=cel picks a target, SECONDS=600 sets its time)
	@tools/setup.sh fuzz
	@$(MAKE) VARIANT=fuzz CC="$(FUZZ_CC)" run-fuzz

run-fuzz: $(FUZZ:%=run-fuzz-%)

run-fuzz-%: $(OUT)/fuzzers/% FORCE
	@mkdir -p $(OUT)/corpus/$* $(OUT)/findings
	$< $(FUZZ_FLAGS) -max_total_time=$(SECONDS) -print_final_stats=1 \
		-artifact_prefix=$(OUT)/findings/$*- $(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) \
		$(OUT)/corpus/$* $(wildcard tests/fuzz/seeds/$*)
