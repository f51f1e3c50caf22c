# stackctl beside its peers: see docs/performance.md.

ROWS ?=

.PHONY: bench
bench: schema-tools cdk-apps cluster-tools ## Measure against Terraform and kro (KRO=its binary; ROWS picks some)
	@tools/setup.sh bench
	@tools/terraform.sh
	@tools/setup.sh program .tools/cfn-lint cfn-lint $(CFN_LINT_VERSION)
	@$(MAKE) VARIANT=release all
	@PYTHONPATH=tests:tests/e2e $(PYTHON) -m bench --stackctl build/stackctl \
		$(addprefix --kro ,$(KRO)) $(addprefix --released ,$(RELEASED)) $(addprefix --rounds ,$(ROUNDS)) $(ROWS)
