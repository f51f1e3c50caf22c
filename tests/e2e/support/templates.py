"""Builds CloudFormation templates."""

import json
from textwrap import dedent

QUEUE = {"Type": "AWS::SQS::Queue"}


def resource(type_name, properties=None, **attributes):
    return {"Type": f"AWS::{type_name}", "Properties": properties or {}, **attributes}


def template(stackctl, resources=None, *, file="shop.json", **sections):
    """Writes it, and gives the flags that name it."""
    return "-f", stackctl.write(
        file, json.dumps({"Resources": resources or {"Jobs": QUEUE}, **sections}, indent=1)
    )


def yaml_template(stackctl, text, file="shop.yaml"):
    return "-f", stackctl.write(file, dedent(text).lstrip("\n"))
