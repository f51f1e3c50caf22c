# The AWS API tables: see src/aws/model/README.md.

MODEL_PYTHON ?= .tools/venv/bin/python

.PHONY: model model-check
model: ## Regenerate the AWS API tables (SERVICE=ec2 picks one)
	@$(MODEL_PYTHON) tools/aws_model.py $(SERVICE)

model-check: ## Check that the committed AWS API tables are current
	@$(MODEL_PYTHON) tools/aws_model.py --check
