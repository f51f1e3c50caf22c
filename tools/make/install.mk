# Installing and packaging: see docs/guides/installing.md.

PREFIX ?= /usr/local

.PHONY: install uninstall deb test-release
install: $(OUT)/stackctl ## Install the binary, manual page, completions and docs (PREFIX, DESTDIR)
	@tools/install.sh add "$(DESTDIR)" "$(PREFIX)" $<
	@echo "Installed $(DESTDIR)$(PREFIX)/bin/stackctl"

uninstall: ## Remove what `make install` put there (PREFIX, DESTDIR)
	@tools/install.sh remove "$(DESTDIR)" "$(PREFIX)"

deb: ## Write a Debian package in build/
	@tools/setup.sh deb
	@$(MAKE) VARIANT=release all
	@tools/deb.sh build/stackctl build

test-release: schema-tools cdk-apps ## Clone HEAD, build, install and package it, and check the hardening
	$(PYTEST) tests/e2e/check_release.py
