# Checks in programs that are too large for `make test` to install.

.PHONY: test-shells test-browser
test-shells: asan-binary ## Press Tab in bash, zsh and fish
	@tools/setup.sh shells
	SHELLS="bash zsh fish" $(PYTEST) tests/e2e/test_cli_completion.py

test-browser: asan-binary ## Click through `plan -o html` in Chromium
	@tools/setup.sh browser
	$(PYTEST) tests/e2e/check_browser.py
