# The resource schemas that are built in: see docs/reference/cloud-control.md.

CFN_LINT_VERSION := 1.64.0
# Only its data is used, so it is installed without what it needs to run.
CFN_LINT = $(VENV)/cfn-lint

$(OUT)/obj/src/aws/cloudcontrol/schemas.o: src/aws/cloudcontrol/schemas.bundle

.PHONY: schema-tools schemas schemas-check all-types conformance-reads
test-tools: schema-tools
schema-tools: python-tools
	@tools/setup.sh data $(VENV) cfn-lint $(CFN_LINT_VERSION)

schemas: schema-tools ## Regenerate the built-in resource schemas
	@$(PYTHON) tools/cloud_schemas.py $(CFN_LINT)

schemas-check: schema-tools
	@$(PYTHON) tools/cloud_schemas.py --check $(CFN_LINT)

all-types: test-tools ## Create, plan, update and delete an object of every Cloud Control type
	@$(MAKE) VARIANT=release all
	ALL_TYPES=1 STACKCTL=build/stackctl $(PYTEST_PARALLEL) tests/e2e/cloudcontrol/test_every_type.py

conformance: conformance-reads

conformance-reads: $(OUT)/conformance/reads
	@$< $(CORPUS)/cloudformation/reads.jsonl
