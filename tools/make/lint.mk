# Versions of these two disagree with each other, so the pinned one is used where it is installed.
CLANG_FORMAT = $(shell command -v clang-format-14 || echo clang-format)
CLANG_TIDY = $(shell command -v clang-tidy-14 || echo clang-tidy)

LINT_FOLDERS := base graph src tests tools
C_FILES := $(sort $(shell find $(LINT_FOLDERS) -name '*.[ch]'))
# A generated file says so in its first lines.
GENERATED = $(shell awk 'FNR <= 3 && /[Gg]enerated by/ { print FILENAME }' $(C_FILES))
WRITTEN = $(filter-out $(GENERATED),$(C_FILES))
SHELL_FILES = .ci/run $(shell find $(LINT_FOLDERS) -name '*.sh' -o -name '*.bash')
FILES ?= $(WRITTEN)

.PHONY: lint lint-tools lint-layout lint-python lint-shell lint-scripts lint-includes tidy format
lint-tools: python-tools
	@tools/setup.sh lint

lint: lint-tools ## Check the layout of all code, and run the static checkers
	@$(MAKE) --keep-going --output-sync=target \
		lint-layout lint-python lint-shell lint-scripts lint-includes model-check schemas-check tidy

lint-layout:
	@$(CLANG_FORMAT) --dry-run --Werror $(WRITTEN)
	@$(VENV)/bin/ruff format --quiet --diff

lint-python:
	@$(VENV)/bin/ruff check --quiet
	@$(VENV)/bin/mypy --no-error-summary tools

lint-shell:
	@shellcheck $(SHELL_FILES)

lint-scripts:
	@tools/node.sh .tools/eslint eslint@9.39.1 @eslint/js@9.39.1
	@.tools/node/bin/node .tools/eslint/node_modules/eslint/bin/eslint.js \
		--config tools/eslint.config.mjs $(shell find $(LINT_FOLDERS) -name '*.js')

lint-includes:
	@$(PYTHON) tools/check_includes.py

tidy: ## Run clang-tidy (FILES="a.c b.c" picks some)
	@$(MAKE) --silent --keep-going --output-sync=target libraries \
		$(patsubst %.c,build/tidy/%.ok,$(filter-out $(GENERATED),$(filter %.c,$(FILES))))

build/tidy/%.ok: %.c .clang-tidy | libraries
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	@$(CLANG_TIDY) --quiet $< -- $(LANGUAGE) -fno-caret-diagnostics
	@touch $@

format: lint-tools ## Lay out all C and Python
	@$(CLANG_FORMAT) -i $(WRITTEN)
	@$(VENV)/bin/ruff check --quiet --select I --fix
	@$(VENV)/bin/ruff format --quiet

-include $(shell find build/tidy -name '*.d' 2>/dev/null)
