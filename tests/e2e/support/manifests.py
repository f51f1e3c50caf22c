"""Builds ResourceGraph documents."""

MARK = "stackctl.dev/"


def node(identifier, kind, spec, *, name=None, annotations=None, **extras):
    """An AWS node. `kind` is "s3/Bucket", or "AWS::S3::Bucket" for Cloud Control. An annotation
    with no prefix is stackctl's own."""
    service, kind_name = kind.split("::")[1:] if "::" in kind else kind.split("/")
    group = f"{service.lower()}.aws.stackctl.dev" if "::" in kind else f"{service}.services.k8s.aws"
    metadata = {"name": name or identifier.lower()}
    if annotations:
        metadata["annotations"] = {
            key if "/" in key else MARK + key: value for key, value in annotations.items()
        }
    template = {
        "apiVersion": f"{group}/v1alpha1",
        "kind": kind_name,
        "metadata": metadata,
        "spec": spec,
    }
    return {"id": identifier, "template": template, **extras}


def graph(name, *nodes, **spec):
    """`spec` takes `params` and `outputs`."""
    return {
        "apiVersion": "stackctl.dev/v1alpha1",
        "kind": "ResourceGraph",
        "metadata": {"name": name},
        "spec": {"resources": list(nodes), **spec},
    }
