# The AWS API tables: see src/aws/model/README.md.

.PHONY: model model-check
model: python-tools ## Regenerate the AWS API tables (SERVICE=ec2 picks one)
	@$(PYTHON) tools/aws_model.py $(SERVICE)

model-check: python-tools ## Check that the committed AWS API tables are current
	@$(PYTHON) tools/aws_model.py --check
