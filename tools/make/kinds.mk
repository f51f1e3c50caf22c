# What is generated from, or measured of, the AWS kinds' tables.

.PHONY: kinds-page conformance-ack
kinds-page: $(OUT)/stackctl python-tools ## Regenerate docs/reference/aws-kinds.md
	@$(PYTHON) tools/aws_kinds.py document $< > $(OUT)/aws-kinds.md
	@mv $(OUT)/aws-kinds.md docs/reference/aws-kinds.md

conformance: conformance-ack

conformance-ack: $(OUT)/stackctl python-tools
	@$(PYTHON) tools/aws_kinds.py conformance $< $(CORPUS)/ack/crds
