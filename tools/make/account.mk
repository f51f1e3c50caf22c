# The one suite that uses your own AWS credentials: see docs/development/testing.md.
# Its state is not under build/, as `make clean` must not forget what is still to be deleted.

.PHONY: test-aws
test-aws: python-tools ## Run a short suite in a real AWS account (ACCOUNT=ID; COSTLY=1, YES=1)
	$(if $(ACCOUNT),,$(error name an account that you can spare: make test-aws ACCOUNT=ID))
	@$(MAKE) VARIANT=release all
	@PYTHONPATH=tests:tests/e2e $(PYTHON) -m account --account "$(ACCOUNT)" --stackctl build/stackctl \
		--folder .test-aws $(if $(filter 1,$(COSTLY)),--costly) $(if $(filter 1,$(YES)),--yes)
