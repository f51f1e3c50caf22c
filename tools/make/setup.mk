# The Makefile asks pkg-config as it is read, so a target that installs libraries builds through
# a second $(MAKE).

# STACKCTL_VENV lets several checkouts share one set of Python tools.
VENV := $(or $(STACKCTL_VENV),.tools/venv)
PYTHON := $(VENV)/bin/python

.PHONY: deps python-tools demo sandbox
deps: ## Install the Debian packages that building needs
	@tools/setup.sh build

python-tools:
	@tools/setup.sh test
	@tools/setup.sh python $(VENV)

demo: schema-tools ## Install what is missing, build, and show the main job with no AWS account
	@$(MAKE) VARIANT=release all
	@tools/demo.sh build/stackctl $(PYTHON)

sandbox: schema-tools ## Open a shell in which stackctl talks to the stand-in, for docs/tutorial.md
	@$(MAKE) VARIANT=release all
	@tools/sandbox.sh build/stackctl $(PYTHON)
