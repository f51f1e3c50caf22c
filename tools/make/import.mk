.PHONY: round-trips
round-trips: asan-binary ## Import and adopt an object of every AWS kind
	ROUND_TRIPS=all $(PYTEST_PARALLEL) tests/e2e/test_import_kinds.py

.PHONY: test-terraform
test-terraform: asan-binary ## Import what the real Terraform has applied
	@tools/terraform.sh
	$(PYTEST) tests/e2e/check_terraform.py
