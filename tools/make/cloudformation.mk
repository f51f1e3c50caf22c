# Templates and CDK apps: see docs/reference/cloudformation.md.

CDK := .tools/cdk

.PHONY: cdk-apps conformance-templates
test-tools: cdk-apps
cdk-apps: $(CDK)/out/done

$(CDK)/out/done: tests/cdk/apps.js tools/cdk.sh
	@tools/cdk.sh

conformance: conformance-templates

conformance-templates: schema-tools
	@$(MAKE) VARIANT=release all
	@PYTHONPATH=tests:tests/e2e STACKCTL=build/stackctl $(PYTHON) \
		tests/conformance/templates_conformance.py $(CORPUS)/cloudformation
