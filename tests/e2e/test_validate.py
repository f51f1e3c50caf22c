"""Input as users write and save it: the same result for each form, and clear errors otherwise."""

import json

import pytest
import yaml

from support.manifests import graph, node

SITE = """\
apiVersion: stackctl.dev/v1alpha1
kind: ResourceGraph
metadata:
  name: site
spec:
  params:
    env: dev
  resources:
    - id: assets
      template:
        apiVersion: s3.services.k8s.aws/v1alpha1
        kind: Bucket
        metadata:
          name: assets
        spec:
          name: assets-${params.env}
    - id: jobs
      template:
        apiVersion: sqs.services.k8s.aws/v1alpha1
        kind: Queue
        metadata:
          name: jobs
        spec:
          queueName: jobs-${assets.spec.name}
          tags:
            owner: Zoë 😀
          policy: |
            {"Resource": "${assets.status.ackResourceMetadata.arn}"}
"""


def exported(document):
    """As `kubectl get -o yaml` prints it."""
    server_fields = {
        "annotations": {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(document)},
        "creationTimestamp": "2026-01-02T03:04:05Z",
        "generation": 3,
        "managedFields": [{"manager": "kubectl", "fieldsV1": {"f:spec": {}}}],
        "namespace": "default",
        "resourceVersion": "812",
        "uid": "0c6f4f0e-7f5b-4c1e-9d0a-3f1f6f0a9b11",
    }
    item = document | {"metadata": document["metadata"] | server_fields, "status": {"state": "x"}}
    listing = {"apiVersion": "v1", "kind": "List", "items": [item]}
    return yaml.safe_dump(listing | {"metadata": {"resourceVersion": ""}})


FORMS = {
    "byte order mark": SITE.encode("utf-8-sig"),
    "CRLF": SITE.replace("\n", "\r\n").encode(),
    "UTF-16 from PowerShell": SITE.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big end first": SITE.encode("utf-16-be"),
    "no final newline": SITE.rstrip().encode(),
    "comments and empty documents": f"# top\n---\n---\n{SITE}...\n---\n# end\n".encode(),
    "anchors and merge keys": SITE.replace(
        "metadata:\n          name: assets", "metadata: &named\n          name: assets"
    )
    .replace("name: jobs", "name: jobs\n          <<: *named")
    .encode(),
    "JSON": json.dumps(yaml.safe_load(SITE), indent="\t").encode(),
    "kubectl get": exported(yaml.safe_load(SITE)).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_a_file_renders_alike(stackctl, form):
    (stackctl.folder / "saved.yaml").write_bytes(FORMS[form])
    clean = stackctl("render", "-o", "json", "-f", "-", stdin=SITE).json
    assert stackctl("render", "-o", "json", "-f", "saved.yaml").json == clean
    assert clean["stacks"][0]["nodes"][1]["manifest"]["spec"] == {
        "queueName": "jobs-assets-dev",
        "tags": {"owner": "Zoë 😀"},
        "policy": '{"Resource": "${assets.status.ackResourceMetadata.arn}"}\n',
    }


# The text to change, what to put there, the place of the error, and what it must say.
MISTAKES = {
    "cycle": ("${params.env}", "${jobs.status.queueARN}", "16:26", "assets -> jobs -> assets"),
    "unknown id": ("${assets.spec", "${asets.spec", "24:29", 'did you mean "assets"'),
    "unknown field": ("queueName:", "queuName:", "24:11", 'did you mean "queueName"'),
    "unknown status field": ("Metadata.arn", "Metadata.anr", "28:63", 'did you mean "arn"'),
    "malformed YAML": ("  name: site", "  name: site: x", "4:13", "malformed YAML"),
    "tab": ("    env: dev", "\tenv: dev", "7:1", "a tab is used for indentation"),
    "duplicate key": ("env: dev", "env: dev\n    env: prod", "8:5", "also on line 7"),
    "Helm": ("env: dev", "env: {{ .Values.env }}", "7:10", "Helm template"),
    "number for a string": ("Zoë 😀", "1.10", "26:20", "put it in quotes"),
    "boolean for a string": ("Zoë 😀", "no", "26:20", "off, y and n are booleans"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_one_clear_error_and_changes_nothing(stackctl, mistake):
    old, new, place, words = MISTAKES[mistake]
    text = SITE.replace(old, new)
    result = stackctl("apply", "--yes", "-f", stackctl.write("site.yaml", text), status=1)

    assert result.stderr.startswith(f"site.yaml:{place}: ")
    assert result.stderr.count("site.yaml:") == 1
    assert words in result.stderr
    assert text.splitlines()[int(place.split(":")[0]) - 1].strip() in result.stderr
    assert [path.name for path in stackctl.folder.iterdir()] == ["site.yaml"]


def test_one_run_reports_every_mistake(stackctl):
    text = SITE.replace("params.env", "params.evn").replace("queueName", "queuName")
    other = SITE.replace("name: site", "name: other").replace("Zoë 😀", "7")
    stackctl.write("all/a.yaml", text)
    stackctl.write("all/b.yml", other)
    errors = stackctl("validate", "-o", "json", "-f", "all", status=1).json["errors"]
    assert [(error["file"], error["line"]) for error in errors] == [
        ("all/a.yaml", 16),
        ("all/a.yaml", 24),
        ("all/b.yml", 26),
    ]
    assert all(error["excerpt"] and error["hint"] for error in errors)


def test_a_given_crd_checks_its_kind(stackctl):
    widget = {"apiVersion": "x.dev/v1", "kind": "Widget", "metadata": {"name": "w"}}
    stack = graph("s", {"id": "widget", "template": widget | {"spec": {"colour": "red"}}})
    spec = {"type": "object", "properties": {"color": {"type": "string"}}}
    version = {"name": "v1", "schema": {"openAPIV3Schema": {"properties": {"spec": spec}}}}
    crd = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.x.dev"},
        "spec": {"group": "x.dev", "names": {"kind": "Widget"}, "versions": [version]},
    }
    assert stackctl("validate", "-o", "json", stack).json["unchecked"] == ["x.dev/v1 Widget"]
    assert 'did you mean "color"?' in stackctl("validate", stack, crd, status=1).stderr


def test_an_excerpt_cannot_drive_the_terminal(stackctl):
    text = SITE.replace("queueName: jobs", '"\\e[2J": \u202ejobs')
    result = stackctl("validate", "-f", stackctl.write("site.yaml", text), status=1)
    assert "unknown field" in result.stderr
    assert not {"\x1b", "\u202e"} & set(result.stderr)


def queue(name, **extras):
    return node("jobs", "sqs/Queue", {"queueName": name}, name=name, **extras)


def laughs():
    levels = [f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]" for i in range(1, 60)]
    return "\n".join(["a0: &a0 [x]", *levels])


def endless_expression():
    return "${string(size(lists.range(9000).map(a, lists.range(9000).map(b, a + b))))}"


def costly_collection():
    """Each item is within the limit for one expression."""
    name = "q${string(i)}-${string(params.text.matches('^(a|a)*$'))}"
    items = queue(name, forEach=[{"i": "${lists.range(1000)}"}])
    return graph("s", items, params={"text": "a" * 18 + "b"})


BEYOND_LIMITS = {
    "file size": lambda: "#" * (33 << 20),
    "nesting": lambda: "[" * 100_000,
    "aliases": laughs,
    "nodes": lambda: json.dumps(graph("s", *[{"id": "a"}] * 50_001)),
    "collection": lambda: graph(
        "s", queue("q${string(i)}", forEach=[{"i": "${lists.range(1001)}"}])
    ),
    "expression": lambda: graph("s", queue(endless_expression())),
    "all expressions": costly_collection,
    "pattern": lambda: graph("s", queue(f"${{string('{'a' * 60}b'.matches('^(a|a)*$'))}}")),
}


@pytest.mark.parametrize("limit", BEYOND_LIMITS)
def test_input_beyond_a_limit_is_refused(stackctl, limit):
    name = stackctl.write("big.yaml", BEYOND_LIMITS[limit]())
    errors = stackctl("validate", "-o", "json", "-f", name, status=1).json["errors"]
    assert [error["kind"] for error in errors] == ["limit"]
