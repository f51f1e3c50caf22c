"""The Terraform that tools/terraform.sh installs, kept on loopback."""

import json
import os

from support.binary import ROOT

FOLDER = ROOT / ".tools/terraform"
BINARY = FOLDER / "bin/terraform"
PROVIDER = {
    "skip_credentials_validation": True,
    "skip_metadata_api_check": True,
    "skip_requesting_account_id": True,
    "s3_use_path_style": True,
}


def prepare(folder, url):
    """Writes its configuration into `folder`, and gives its variables but for those of AWS."""
    mirror = json.dumps(str(FOLDER / "plugins"))
    (folder / "terraformrc").write_text(
        f"provider_installation {{\n filesystem_mirror {{\n path = {mirror}\n }}\n}}\n"
    )
    return {
        "PATH": os.defpath,
        "CHECKPOINT_DISABLE": "1",
        "TF_CLI_CONFIG_FILE": str(folder / "terraformrc"),
        # Go sends all that is not for loopback to the proxy, where it fails the run.
        "HTTP_PROXY": url,
        "HTTPS_PROXY": url,
    }
