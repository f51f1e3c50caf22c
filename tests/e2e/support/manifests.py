"""Builds ResourceGraph documents."""

MARK = "stackctl.dev/"


def node(identifier, kind, spec, *, name=None, annotations=None, **extras):
    """An AWS node. `kind` is "s3/Bucket"; an annotation with no prefix is stackctl's own."""
    service, _, kind_name = kind.partition("/")
    metadata = {"name": name or identifier.lower()}
    if annotations:
        metadata["annotations"] = {
            key if "/" in key else MARK + key: value for key, value in annotations.items()
        }
    template = {
        "apiVersion": f"{service}.services.k8s.aws/v1alpha1",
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
