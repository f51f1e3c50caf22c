# The definitions in stacks/ are built into the binary, so that it finds them wherever it runs.
# The bundle is each file's name and then its text, each followed by a NUL.

BUILTIN_STACKS := $(sort $(wildcard stacks/*.yaml))

build/stacks.bundle: FORCE
	@mkdir -p $(@D)
	@for file in $(BUILTIN_STACKS); do printf '%s\0' $$file; cat $$file; printf '\0'; done > $@.$$$$; \
		if cmp -s $@.$$$$ $@; then rm $@.$$$$; else mv $@.$$$$ $@; fi

$(OUT)/obj/src/cli/builtin.o: build/stacks.bundle
$(OUT)/obj/src/cli/commands/completion.o: $(addprefix src/cli/commands/completion.,bash zsh fish)
$(OUT)/obj/src/cli/commands/init.o: src/cli/commands/init.yaml
$(OUT)/obj/src/cli/commands/schema.o: src/cli/commands/schema.json
$(OUT)/obj/src/cli/view/plan_html.o: $(wildcard src/cli/view/html/*)
