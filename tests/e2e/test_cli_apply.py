"""plan, apply and delete as people and scripts meet them, and the commands that look."""

import json
import re
import signal

from support.golden import assert_golden
from support.manifests import graph, node
from support.nodes import TRUST, queue, role
from support.terminal import Terminal


def site(*, role_name="app", delay="5", extra="old"):
    return graph(
        "site",
        node("assets", "s3/Bucket", {"name": "site-assets"}),
        role("app", name=role_name, description="${assets.status.ackResourceMetadata.arn}"),
        queue("jobs", delaySeconds=delay, tags={"role": "${app.status.roleID}"}),
        role(extra, name=extra),
        outputs={"bucket": "${assets.spec.name}", "names": ["${app.spec.name}"]},
    )


def test_a_stack_from_first_plan_to_delete(stackctl, cloud):
    transcript = []

    def run(*words, status=0):
        result = stackctl(*words, status=status)
        shown = re.sub(r'"AROA\w+"', '"AROA..."', result.stdout)
        transcript.append(f"$ stackctl {' '.join(words)}\n{shown}")
        return result

    file = stackctl.write("site.yaml", site())
    assert run("plan", "-f", file, "--detailed-exitcode", status=2).writes == []
    assert not (stackctl.folder / ".stackctl").exists()
    progress = stackctl("apply", "-f", file, "--yes").stderr
    assert re.search(r"^\d\d:\d\d:\d\d  \+ created +assets +Bucket .*site-assets$", progress, re.M)
    assert "\x1b" not in progress

    assert run("apply", "-f", file).writes == []  # nothing to ask, so no --yes
    run("list")
    run("status", "site")
    run("output", "site")
    run("output", "site", "names[0]")
    run("drift", "site")

    cloud.client("iam").update_role(RoleName="app", Description="by hand")
    run("drift", "site", status=2)
    run("plan", "-f", file, "-v")

    stackctl.write(file, site(role_name="app2", delay="10", extra="fresh"))
    run("plan", "-f", file, "-o", "markdown")
    run("apply", "-f", file, "--yes")
    assert run("delete", "site", "--retain", "assets", "--dry-run").writes == []
    run("delete", "-f", file, "--retain", "assets", "--yes")
    run("list")
    run("retained")
    run("delete", "site")
    run("plan", "-f", file)
    assert_golden("lifecycle.txt", "\n".join(transcript))
    assert cloud.inventory() == {"Bucket": ["site-assets"]}


def test_json_results(stackctl, cloud):
    stackctl.apply(site())
    assert stackctl("output", "site", "-o", "json").json == {
        "bucket": "site-assets",
        "names": ["app"],
    }
    assert 'did you mean "bucket"' in stackctl("output", "site", "buckt", status=1).stderr
    (listed,) = stackctl("list", "-o", "json").json["stacks"]
    assert (listed["name"], listed["objects"]) == ("default/site", 4)
    assert {it["state"] for it in stackctl("status", "site", "-o", "json").changes} == {"ready"}

    role_id = cloud.client("iam").get_role(RoleName="app")["Role"]["RoleId"]
    assert stackctl("eval", "--stack", "site", "app.status.roleID").stdout == f"{role_id}\n"

    change = stackctl.plan(site(delay="10")).change("jobs")
    assert (change["action"], change["kind"]) == ("update", "Queue")
    assert change["fields"] == [
        {"path": "spec.delaySeconds", "from": "5", "to": "10", "replaces": False}
    ]

    stackctl.delete("site", "--retain", "assets")
    (kept,) = stackctl("retained", "-o", "json").json["retained"]
    assert (kept["stack"], kept["node"], kept["id"]) == ("default/site", "assets", "site-assets")
    assert "has been deleted" in stackctl("status", "site", status=1).stderr


def test_without_a_terminal_writing_needs_yes(stackctl, cloud):
    stack = graph("s", queue("a", queueName="a"))
    refused = stackctl("apply", stack, stdin="yes\n", status=1)
    assert "--yes" in refused.stderr
    assert refused.writes == []
    assert stackctl("list", "-o", "json").json["stacks"] == []

    stackctl.apply(stack)
    assert stackctl("delete", "s", status=1).writes == []


def test_a_terminal_is_asked_and_shown_progress(stackctl, cloud):
    stack = graph("s", queue("a", queueName="a"), queue("b", queueName="b"))
    declined = Terminal(stackctl, "apply", stack, env={"NO_COLOR": "1"})
    declined.answer("Make these 2 changes?", "")
    assert declined.wait(status=1).writes == []
    assert not re.search(r"\x1b\[\d*m", declined.screen)

    held = cloud.faults.hold_reply("CreateQueue")
    agreed = Terminal(stackctl, "apply", stack)
    agreed.answer("Make these 2 changes?", "y")
    agreed.wait_for("1/2")
    assert "creating" in agreed.screen
    held.release()
    agreed.wait()
    assert "\x1b[32mApplied default/s" in agreed.screen
    assert cloud.census() == {"Queue": 2}


def test_a_misspelt_node_stops_everything(stackctl, cloud):
    stack = graph("s", queue("orders", queueName="orders"))
    stackctl.apply(stack)
    for result in (
        stackctl.delete("s", "--retain", "order", status=1),
        stackctl.apply(
            graph("s", queue("orders", queueName="orders"), queue("b", queueName="b")),
            "--take-over",
            "order",
            status=1,
        ),
        stackctl.plan(stack, "--allow-replace", "order", status=1),
    ):
        assert 'did you mean "orders"?' in result.stderr
        assert result.writes == []


def test_a_delete_that_failed_half_way_runs_again_unchanged(stackctl, cloud):
    stackctl.apply(graph("s", queue("kept"), role("app")))
    cloud.faults.fail("DeleteRole", "AccessDenied", status=403, times=1)
    assert stackctl.delete("s", "--retain", "kept", status=1).change("kept")["state"] == "done"
    stackctl.delete("s", "--retain", "kept")
    stackctl.delete("s", "--retain", "kept")
    assert cloud.census() == {"Queue": 1}


def test_a_name_is_found_by_namespace_and_scope(stackctl):
    for flags in ([], ["-n", "team"], ["--scope", "prod"]):
        stackctl.apply(graph("site", outputs={"where": " ".join(flags) or "here"}), *flags)

    def where(*words):
        return stackctl("output", *words, "where").stdout.strip()

    assert where("site") == where("default/site") == where("ResourceGraph/site") == "here"
    assert where("-n", "team", "site") == where("team/site") == "-n team"
    assert where("--scope", "prod", "site") == where("prod:default/site") == "--scope prod"
    assert "did you mean default/site?" in stackctl("delete", "stie", status=1).stderr
    assert len(stackctl("list", "-n", "team", "-o", "json").json["stacks"]) == 1
    assert stackctl("__complete", "--", "status", "s").stdout == "site\n"


def test_stacks_go_in_order_and_all_are_planned_first(stackctl, cloud):
    base = graph("base", role("app"), outputs={"id": "${app.status.roleID}"})
    reference = {
        "apiVersion": "stackctl.dev/v1alpha1",
        "kind": "ResourceGraph",
        "metadata": {"name": "base"},
    }
    reader = graph(
        "reader",
        {"id": "base", "externalRef": reference},
        queue("jobs", tags={"role": "${base.status.outputs.id}"}),
    )

    sqs = cloud.client("sqs")
    url = sqs.create_queue(QueueName="jobs")["QueueUrl"]
    assert stackctl.apply(reader, base, status=1).writes == []

    applied = stackctl.apply(reader, base, "--adopt").json["stacks"]
    assert [it["name"] for it in applied] == ["default/base", "default/reader"]
    assert sqs.list_queue_tags(QueueUrl=url)["Tags"]["role"] == applied[0]["outputs"]["id"]

    deleted = stackctl.delete(reader, base)
    assert [it["name"] for it in deleted.json["stacks"]] == ["default/reader", "default/base"]
    assert cloud.inventory() == {}


def test_apply_plans_and_asks_again_when_new_values_call_for_a_delete(stackctl, cloud):
    def stack(name):
        late = "${source.status.roleID.size() > (source.spec.name == 'first' ? 0 : 99)}"
        return graph(
            "s", role("source", name=name), role("extra", name="extra", includeWhen=[late])
        )

    stackctl.apply(stack("first"))
    terminal = Terminal(stackctl, "apply", stack("second"))
    terminal.answer("Make th", "y")
    terminal.wait_for("Values that are now known call for more changes")
    assert "extra" in cloud.inventory()["Role"]
    terminal.answer("Make th", "y")
    terminal.wait()
    assert cloud.inventory() == {"Role": ["second"]}

    stackctl.apply(stack("first"))
    done = {(it["node"], it["action"]) for it in stackctl.apply(stack("second")).changes}
    assert {("source", "replace"), ("extra", "delete")} <= done


def test_one_cause_is_told_once(stackctl, cloud):
    stack = graph("s", *(queue(f"q{number}", queueName=f"q{number}") for number in range(10)))
    no_keys = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}
    result = stackctl.apply(stack, env=no_keys, status=1)
    (error,) = result.json["errors"]
    assert error["kind"] == "credentials"
    assert result.stderr.count(error["message"]) == 1

    stackctl.apply(graph("s", queue()))
    assert stackctl("status", "s", env=no_keys, status=1).stdout == ""

    cloud.faults.fail(lambda call: call.service == "sqs", "AccessDenied", "no", status=403)
    (error,) = stackctl.plan(graph("t", *stack["spec"]["resources"]), status=1).json["errors"]
    assert len(error["nodes"]) == 10


def test_a_refusal_shows_place_cause_and_way_on(stackctl, cloud):
    cloud.client("iam").create_role(RoleName="app", AssumeRolePolicyDocument=TRUST)
    result = stackctl("apply", "-f", stackctl.write("site.yaml", site()), "--yes", status=1)
    assert_golden("refusal.txt", result.text)
    assert result.writes == []


def start_held_apply(stackctl, cloud):
    stack = graph(
        "s",
        role("first", name="first"),
        queue("next", queueName="next", tags={"a": "${first.status.roleID}"}),
    )
    held = cloud.faults.hold_reply("CreateRole")
    process = stackctl.start("apply", stack, "--yes", "-o", "json")
    process.wait_until(held.struck.is_set, "the first create")
    return stack, held, process


def test_an_interrupt_starts_nothing_new_and_says_how_to_go_on(stackctl, cloud):
    stack, held, process = start_held_apply(stackctl, cloud)
    locked = stackctl.apply(stack, status=1)
    assert f"pid {process.popen.pid}" in locked.stderr

    process.signal(signal.SIGTERM)
    process.wait_until(lambda: "Stopping" in process.stderr, "the notice")
    held.release()
    result = process.wait(status=1)
    assert result.json["stacks"][0]["state"] == "interrupted"
    assert "again" in result.json["errors"][0]["hint"]
    assert cloud.census() == {"Role": 1}
    assert "has not finished" in stackctl("status", "s").stdout

    stackctl.apply(stack)
    assert cloud.census() == {"Role": 1, "Queue": 1}


def test_a_second_interrupt_exits_at_once(stackctl, cloud):
    stack, held, process = start_held_apply(stackctl, cloud)
    process.signal(signal.SIGINT)
    process.wait_until(lambda: "Stopping" in process.stderr, "the notice")
    process.signal(signal.SIGINT)
    assert process.wait(status=1).json["errors"][0]["kind"] == "cancelled"

    held.release()
    stackctl.apply(stack)
    assert cloud.census() == {"Role": 1, "Queue": 1}


def test_no_secret_reaches_any_output_or_file(stackctl, cloud):
    stack = graph(
        "s",
        role("app", description="${params.token}"),
        params={"token": ""},
        outputs={"token": "${params.token}"},
    )
    (stackctl.home / "token").write_text("hunter2-second\n")
    first = ["--set-secret", "token=hunter2-first", "-v"]
    second = ["--set-secret-file", f"token={stackctl.home / 'token'}", "-v"]
    results = [stackctl("apply", stack, *first, "--yes")]
    for output in ("text", "json", "markdown", "html"):
        results.append(stackctl("plan", stack, *second, "-o", output, "--out", "saved.plan"))
    results.append(stackctl.apply("--plan", "saved.plan", *second))
    iam = cloud.client("iam")
    assert iam.get_role(RoleName="app")["Role"]["Description"] == "hunter2-second"

    for words in (["status"], ["output"], ["drift"], ["history"], ["state", "export"]):
        results.append(stackctl(*words, "s", "-v", "-o", "json"))
    results.append(stackctl("eval", "--stack", "s", "app"))
    assert "CreateRole" in results[0].stderr
    for result in results:
        assert "hunter2" not in result.text, result
    for path in stackctl.folder.rglob("*"):
        assert path.is_dir() or b"hunter2" not in path.read_bytes(), path


def test_the_html_plan_holds_its_data_as_text(stackctl, cloud):
    hostile = "</script><script>alert(1)</script><!--"
    stackctl.apply(graph("s", role("app")))
    page = stackctl("plan", graph("s", role("app", description=hostile)), "-o", "html").stdout
    assert page.count("</script>") == 2
    assert not re.search(r"(src|href)=", page)

    plan = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])
    (change,) = plan["stacks"][0]["nodes"]
    assert change["action"] == "update"
    assert hostile in change["details"][0]["text"]
