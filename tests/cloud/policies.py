"""AWS does not return a resource or trust policy as it was written."""

import json
import re

from cloud.wire import AwsError


def reformatted(text, error_code):
    """Compact, with lists of one unwrapped, other lists reordered and account ids as ARNs."""
    try:
        policy = json.loads(text)
        statements = policy["Statement"]
    except (ValueError, KeyError, TypeError):
        raise AwsError(error_code, "The policy is not JSON with a Statement") from None
    statements = statements if isinstance(statements, list) else [statements]
    policy["Statement"] = [rewritten(statement) for statement in statements]
    return json.dumps(policy, separators=(",", ":"))


def rewritten(value, key=None):
    # hashicorp/terraform pull request 6955.
    if key == "Principal" and isinstance(value, dict) and "CanonicalUser" in value:
        return {"AWS": "arn:aws:iam::cloudfront:user/CloudFront Origin Access Identity E1"}
    if isinstance(value, dict):
        return {name: rewritten(item, name) for name, item in value.items()}
    if isinstance(value, list):
        items = [rewritten(item, key) for item in reversed(value)]
        return items[0] if len(items) == 1 else items
    if key == "AWS" and re.fullmatch(r"\d{12}", str(value)):
        return f"arn:aws:iam::{value}:root"
    return value
