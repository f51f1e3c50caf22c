"""Builds Kubernetes objects, and nodes of them."""

CONFIG_MAP = "v1/ConfigMap"
SECRET = "v1/Secret"
DEPLOYMENT = "apps/v1/Deployment"
JOB = "batch/v1/Job"
CRD = "apiextensions.k8s.io/v1/CustomResourceDefinition"
GRAPH = "stackctl.dev/v1alpha1/ResourceGraph"
POLICY = "stackctl.dev/v1alpha1/StackPolicy"
DEFINITION = "kro.run/v1alpha1/ResourceGraphDefinition"
REVISION = "internal.kro.run/v1alpha1/GraphRevision"
RBAC = "rbac.authorization.k8s.io"


def manifest(kind, name, *, metadata=None, annotations=None, **members):
    """An annotation with no prefix is stackctl's own."""
    api_version, _, kind_name = kind.rpartition("/")
    metadata = {"name": name, **(metadata or {})}
    if annotations:
        metadata["annotations"] = {
            key if "/" in key else f"stackctl.dev/{key}": value
            for key, value in annotations.items()
        }
    return {"apiVersion": api_version, "kind": kind_name, "metadata": metadata, **members}


def config_map(name, data=None, **options):
    return manifest(CONFIG_MAP, name, data=data or {"key": "value"}, **options)


def pod_template(image, labels=None, **spec):
    containers = [{"name": "main", "image": image}]
    metadata = {"metadata": {"labels": labels}} if labels else {}
    return {**metadata, "spec": {"containers": containers, **spec}}


def deployment(name, image="web:1", app="web", replicas=1, **options):
    selector, template = {"matchLabels": {"app": app}}, pod_template(image, {"app": app})
    spec = {"replicas": replicas, "selector": selector, "template": template}
    return manifest(DEPLOYMENT, name, spec=spec, **options)


def job(name, image, **options):
    template = pod_template(image, restartPolicy="Never")
    return manifest(JOB, name, spec={"template": template}, **options)


def crd(group, kind, version="v1"):
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
    }
    return manifest(CRD, f"{plural}.{group}", spec=spec)


def grant(name, subject, resources, verbs=("*",)):
    """A Role and its binding."""
    rule = {"apiGroups": ["*"], "resources": list(resources), "verbs": list(verbs)}
    reference = {"apiGroup": RBAC, "kind": "Role", "name": name}
    return (
        manifest(f"{RBAC}/v1/Role", name, rules=[rule]),
        manifest(f"{RBAC}/v1/RoleBinding", name, roleRef=reference, subjects=[subject]),
    )


def definition(kind, spec, *nodes, status=None, annotations=None, **schema):
    schema = {"apiVersion": "v1alpha1", "kind": kind, "spec": spec, **schema}
    if status:
        schema["status"] = status
    contents = {"schema": schema, "resources": list(nodes)}
    return manifest(DEFINITION, kind.lower(), annotations=annotations, spec=contents)


def item(identifier, template, **extras):
    return {"id": identifier, "template": template, **extras}


def external(identifier, kind, **metadata):
    api_version, _, kind_name = kind.rpartition("/")
    reference = {"apiVersion": api_version, "kind": kind_name, "metadata": metadata}
    return {"id": identifier, "externalRef": reference}


def uid_of(stored):
    return stored["metadata"]["uid"]


def with_outputs():
    """A definition whose outputs are of every sort of type."""
    status = {
        "name": "${app.metadata.name}",
        "replicas": "${app.spec.replicas}",
        "named": "${app.metadata.name != ''}",
        "finalizers": "${app.metadata.finalizers}",
        "labels": "${app.metadata.labels}",
        "metadata": "${app.metadata}",
        "states": "${app.status.conditions}",
        "nested": {"since": "${app.metadata.creationTimestamp}"},
        "since": "${app.metadata.creationTimestamp}",
        "times": "${app.status.conditions.map(it, it.lastUpdateTime)}",
        "maybe": "${app.?status.?replicas}",
        "maybes": "${[app.?status.?replicas]}",
        "surge": "${app.spec.strategy.rollingUpdate.maxSurge}",
        "limit": "${app.spec.template.spec.containers[0].resources.limits.cpu}",
        "pause": "${duration(app.metadata.annotations.pause)}",
        "loose": "${schema.spec.loose}",
        "within": "${schema.spec.loose.inner}",
    }
    app = external("app", DEPLOYMENT, name="app")
    return definition("Report", {"loose": "object"}, app, status=status)
