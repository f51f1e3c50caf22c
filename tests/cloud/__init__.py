"""A stand-in for AWS: moto, plus what moto lacks. See docs/development/testing.md."""

import os

# moto reads these as it is imported. Loading its default images costs a second at every reset.
os.environ["MOTO_EC2_LOAD_DEFAULT_AMIS"] = "false"
os.environ["MOTO_ACM_VALIDATION_WAIT"] = "0"
os.environ["MOTO_DISABLE_GLOBAL_CORS"] = "true"

# Neither moto nor the witness may see the AWS settings of whoever runs the tests.
for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
os.environ["AWS_CONFIG_FILE"] = os.devnull
os.environ["AWS_SHARED_CREDENTIALS_FILE"] = os.devnull
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
