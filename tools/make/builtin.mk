# The definitions in stacks/ are built into the binary, so that it finds them wherever it runs.
# The bundle is each file's name and then its text, each followed by a NUL.

BUILTIN_STACKS := $(sort $(wildcard stacks/*.yaml))

build/stacks.bundle: FORCE
	@mkdir -p $(@D)
	@for file in $(BUILTIN_STACKS); do printf '%s\0' $$file; cat $$file; printf '\0'; done > $@.$$$$; \
		if cmp -s $@.$$$$ $@; then rm $@.$$$$; else mv $@.$$$$ $@; fi

$(OUT)/obj/src/cli/builtin.o: build/stacks.bundle
