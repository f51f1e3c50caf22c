"""The stories in examples/ through the controller, and how its stacks reach AWS."""

import pytest

from cloud.standin import ACCESS_KEY, ACCOUNT
from support import nodes
from support.checks import SHORT_WINDOW
from support.cluster import Namespace, kubeconfig_for
from support.controller import HOME, install
from support.examples import load_example
from support.manifests import graph
from support.objects import CONFIG_MAP, CRD, GRAPH, SECRET, config_map, crd, grant, item, manifest
from support.relay import Relay

FLAGS = ("--aws-namespaces=*", "--resync=500ms", *SHORT_WINDOW)
NAMESPACE = "v1/Namespace"


def example(name, **params):
    document = load_example(name)
    document["spec"]["params"] |= params
    return document


def converge(controller, namespace, document):
    namespace.kubectl("apply", document)
    stored = controller.wait_for_ready(namespace, GRAPH, document["metadata"]["name"])
    return stored["status"]["outputs"]


def writes_since(cloud, start):
    return [call.operation for call in cloud.calls[start:] if call.writes]


def let_resync(*controllers):
    for controller in controllers:
        wanted = controller.metric("stackctl_reconciles_total") + 2
        controller.wait_for(
            lambda it=controller, count=wanted: it.metric("stackctl_reconciles_total") >= count,
            "a resync",
        )


def test_a_delete_keeps_what_is_retained_and_an_apply_adopts_it(cloud, start_controller, kube):
    cloud.slow("Distribution", "Certificate", ready=1)
    controller = start_controller(*FLAGS)
    site = example("retain-and-adopt")
    first = converge(controller, kube, site)
    whole = cloud.inventory()

    kube.kubectl("delete", site)
    assert cloud.inventory() == {kind: ids for kind, ids in whole.items() if kind != "Policy"}
    assert converge(controller, kube, site) == first
    assert cloud.inventory() == whole

    cloud.client("sqs").create_queue(QueueName="jobs", tags={"made-by": "another tool"})
    site["spec"]["resources"].append(nodes.queue())
    kube.kubectl("apply", site)
    controller.wait_for_ready(kube, GRAPH, "site", "False", "adopt-or-create")
    site["spec"]["resources"][-1] = nodes.queue(annotations={"adoption-policy": "adopt-or-create"})
    start = len(cloud.calls)
    converge(controller, kube, site)
    assert writes_since(cloud, start) == ["TagQueue"]


def test_a_new_cluster_adopts_what_the_old_one_retained(
    cloud, start_controller, kube, second_cluster
):
    site = example("retain-and-adopt")
    first = converge(start_controller(*FLAGS), kube, site)
    whole = cloud.inventory()
    kube.kubectl("delete", site)

    site["metadata"]["annotations"] = {"stackctl.dev/adoption-policy": "adopt-or-create"}
    successor = start_controller(*FLAGS, on=second_cluster)
    assert converge(successor, Namespace(second_cluster, kube.name), site) == first
    assert cloud.inventory() == whole


def test_blue_and_green_clusters_never_fight(cloud, start_controller, kube, second_cluster):
    def backup_days():
        (database,) = cloud.client("rds").describe_db_instances()["DBInstances"]
        return database["BackupRetentionPeriod"]

    blue, green = start_controller(*FLAGS), start_controller(*FLAGS, on=second_cluster)
    old, new = kube, Namespace(second_cluster, kube.name)
    outputs = converge(blue, old, example("blue-green"))
    whole = cloud.inventory()

    successor = example("blue-green", backupDays=14)
    new.kubectl("apply", successor)
    green.wait_for_ready(new, GRAPH, "ledger", "False", "runs elsewhere")
    new.kubectl("annotate", "rg", "ledger", "stackctl.dev/adoption-policy=adopt-or-create")
    assert green.wait_for_ready(new, GRAPH, "ledger")["status"]["outputs"] == outputs

    start = len(cloud.calls)
    let_resync(blue, green)
    assert (writes_since(cloud, start), backup_days()) == ([], 14)
    assert blue.wait_for_ready(old, GRAPH, "ledger")["status"]["outputs"] == outputs

    old.kubectl("annotate", "rg", "ledger", "stackctl.dev/take-over=back")
    blue.wait_for(lambda: backup_days() == 7, "the old cluster to take the database back")
    let_resync(blue, green)
    start = len(cloud.calls)
    new.kubectl("delete", "rg", "ledger")
    assert (writes_since(cloud, start), cloud.inventory()) == ([], whole)


def test_an_instance_stays_as_declared(cloud, start_controller, kube):
    cloud.slow("Instance", ready=1, gone=1)
    controller, ec2 = start_controller(*FLAGS), cloud.client("ec2")
    outputs = converge(controller, kube, example("steady-instance"))
    first = outputs["instance"]
    assert outputs["state"] == "running"

    def server(identifier):
        return ec2.describe_instances(InstanceIds=[identifier])["Reservations"][0]["Instances"][0]

    other = ec2.create_security_group(GroupName="other", Description="-", VpcId=outputs["vpc"])
    ec2.modify_instance_attribute(InstanceId=first, Groups=[other["GroupId"]])
    controller.wait_for(
        lambda: [it["GroupId"] for it in server(first)["SecurityGroups"]] == [outputs["firewall"]],
        "its own security group",
    )
    ec2.stop_instances(InstanceIds=[first])
    controller.wait_for(lambda: server(first)["State"]["Name"] == "running", "it to be started")

    ec2.terminate_instances(InstanceIds=[first])
    controller.wait_for(
        lambda: kube.get(GRAPH, "app")["status"]["outputs"]["instance"] != first, "a new instance"
    )
    controller.wait_for_ready(kube, GRAPH, "app")
    start = len(cloud.calls)
    third = converge(controller, kube, example("steady-instance", image="ami-22222222"))["instance"]
    assert writes_since(cloud, start) == ["RunInstances", "TerminateInstances"]

    converge(controller, kube, example("steady-instance", image="ami-22222222", size="t3.small"))
    assert cloud.inventory()["Instance"] == [third]
    assert (server(third)["InstanceType"], server(third)["State"]["Name"]) == (
        "t3.small",
        "running",
    )


def test_a_node_group_is_renamed_twice_while_the_controller_is_down(cloud, start_controller, kube):
    cloud.slow("Cluster", "Nodegroup", ready=1, gone=1)
    controller = start_controller(*FLAGS)
    converge(controller, kube, example("rename-nodegroup"))
    kube.kubectl("apply", example("rename-nodegroup", instanceType="m5.large"))
    controller.wait_for_ready(kube, GRAPH, "platform", "False", "rename")
    controller.stop()

    for name in ("second", "third"):
        kube.kubectl("apply", example("rename-nodegroup", instanceType="m5.large", groupName=name))
    start = len(cloud.calls)
    start_controller(*FLAGS).wait_for_ready(kube, GRAPH, "platform")
    assert writes_since(cloud, start) == ["CreateNodegroup", "DeleteNodegroup"]
    assert cloud.inventory()["Nodegroup"] == ["platform/third"]


def annotate_namespace(namespace, annotations):
    namespace.patch(NAMESPACE, namespace.name, {"metadata": {"annotations": annotations}})


def test_a_namespace_reaches_aws_only_as_an_administrator_allows(
    cloud, start_controller, kube, new_namespace
):
    trusted = new_namespace()
    controller = start_controller(f"--aws-namespaces={trusted.name}")
    role = f"arn:aws:iam::{ACCOUNT}:role/team"

    kube.put(
        graph("own", nodes.queue()), graph("role", nodes.queue(annotations={"role-arn": role}))
    )
    controller.wait_for_ready(kube, GRAPH, "own", "False", "no access to AWS")
    controller.wait_for_ready(kube, GRAPH, "role", "False", "no access to AWS")
    kube.kubectl("delete", "rg", "role")
    assert cloud.calls == []

    trusted.put(graph("role", nodes.queue(annotations={"role-arn": role})))
    controller.wait_for_ready(trusted, GRAPH, "role", "False", "may not choose its role")
    annotate_namespace(trusted, {"services.k8s.aws/owner-account-id": "111122223333"})
    controller.wait_for_ready(trusted, GRAPH, "role", "False", "another account")

    region = {"services.k8s.aws/default-region": "eu-west-1"}
    annotate_namespace(kube, {"stackctl.dev/role-arn": role} | region)
    controller.wait_for_ready(kube, GRAPH, "own")
    annotate_namespace(kube, {"stackctl.dev/role-arn": None})
    kube.kubectl("delete", "rg", "own")  # with the role that is recorded
    writes = [call for call in cloud.calls if call.writes]
    assert [(it.operation, it.region) for it in writes] == [
        ("CreateQueue", "eu-west-1"),
        ("DeleteQueue", "eu-west-1"),
    ]
    assert ACCESS_KEY not in {it.access_key for it in writes}


def test_a_namespace_that_no_watch_has_shown_yet_has_its_role(
    cloud, stackctl, start_controller, kube, new_namespace
):
    cluster = kube.cluster
    install(cluster, stackctl)
    with Relay(cluster, cluster.token_of(HOME, "stackctl")) as relay:
        settings = kubeconfig_for({"server": relay.url}, {"token": relay.accepted_token})
        controller = start_controller(*FLAGS, kubeconfig=stackctl.write("config", settings))
        converge(controller, kube, graph("first", nodes.queue()))

        relay.lagging.add("/api/v1/namespaces")
        team, start = new_namespace(), len(cloud.calls)
        annotate_namespace(team, {"stackctl.dev/role-arn": f"arn:aws:iam::{ACCOUNT}:role/team"})
        converge(controller, team, graph("second", nodes.queue(queueName="second")))
        controller.stop()
    (creator,) = (it.access_key for it in cloud.calls[start:] if it.writes)
    assert creator != ACCESS_KEY


def test_a_role_is_recorded_even_if_nothing_else_changes(cloud, start_controller, kube):
    controller = start_controller(*FLAGS)
    converge(controller, kube, graph("own", nodes.queue()))
    annotate_namespace(kube, {"stackctl.dev/role-arn": f"arn:aws:iam::{ACCOUNT}:role/team"})
    controller.wait_for(lambda: cloud.calls[-1].access_key != ACCESS_KEY, "the role to be used")
    kube.kubectl("annotate", "rg", "own", "kro.run/reconcile=suspended")
    controller.wait_for_ready(kube, GRAPH, "own", "False", "suspended")
    annotate_namespace(kube, {"stackctl.dev/role-arn": None})
    kube.kubectl("delete", "rg", "own")
    (deleter,) = (it.access_key for it in cloud.calls if it.operation == "DeleteQueue")
    assert deleter != ACCESS_KEY


def test_a_secret_reference_is_read_with_the_tenants_rights(
    cloud, start_controller, kube, new_namespace
):
    controller, victim = start_controller("--aws-namespaces=*"), new_namespace()
    kube.put(*grant("all", {"kind": "ServiceAccount", "name": "default"}, ["secrets"]))

    def ledger(namespace):
        reference = {"namespace": namespace.name, "name": "login", "key": "password"}
        database = nodes.database(manageMasterUserPassword=None, masterUserPassword=reference)
        return graph("ledger", database)

    for namespace in (kube, victim):
        namespace.put(manifest(SECRET, "login", stringData={"password": "first-hunter2"}))
    kube.put(ledger(victim))
    controller.wait_for_ready(kube, GRAPH, "ledger", "False", f"{kube.name}:default")
    converge(controller, kube, ledger(kube))

    start = len(cloud.calls)
    kube.put(manifest(SECRET, "login", stringData={"password": "second-hunter2"}))
    controller.wait_for(lambda: writes_since(cloud, start), "the new password")
    controller.wait_until_idle()
    assert writes_since(cloud, start) == ["ModifyDBInstance"]
    assert "hunter2" not in controller.process.stderr + str(
        kube.list(GRAPH) + kube.list("v1/Event")
    )


def test_auto_leaves_a_kind_to_ack_when_the_cluster_serves_it(cloud, start_controller, kube):
    kube.put(*grant("all", {"kind": "ServiceAccount", "name": "default"}, ["*"]))
    controller = start_controller("--aws-namespaces=*")
    converge(controller, kube, graph("early", nodes.queue()))
    controller.stop()

    queue = "sqs.services.k8s.aws/v1alpha1/Queue"
    kube.put(crd("sqs.services.k8s.aws", "Queue", "v1alpha1"))
    try:
        kube.kubectl("wait", "--for=condition=Established", "crd", "queues.sqs.services.k8s.aws")
        controller = start_controller("--aws-namespaces=*")
        converge(controller, kube, graph("late", nodes.queue("late", queueName="late")))
        controller.wait_until_idle()
        assert (kube.names(queue), cloud.census()) == (["late"], {"Queue": 1})

        kube.put(manifest(queue, "queue", spec={"queueName": "jobs"}))
        controller.wait_for_ready(kube, GRAPH, "early", "False", "ACK has a Queue named queue")
    finally:
        kube.delete(CRD, "queues.sqs.services.k8s.aws")
        kube.kubectl("wait", "--for=delete", "crd", "queues.sqs.services.k8s.aws")


@pytest.mark.parametrize("front_end", ["command line", "controller"])
def test_objects_go_into_an_eks_cluster_of_the_same_stack(
    cloud, stackctl, start_controller, kube, second_cluster, front_end
):
    cloud.eks_api_server = second_cluster.eks_endpoint
    there = Namespace(second_cluster, kube.name)
    notes = config_map("notes", {"vpc": nodes.VPC_ID}, annotations={"cluster": "cluster"})
    # Tokens for one name in one second are equal, and the API server remembers a token's review.
    eks = nodes.cluster()
    eks["template"]["spec"]["name"] = front_end.replace(" ", "-")
    site = graph("site", *nodes.network(), nodes.role(), eks, item("notes", notes))
    sign_ins = len(second_cluster.eks_sign_ins)

    if front_end == "controller":
        converge(start_controller("--aws-namespaces=*"), kube, site)
    else:
        del stackctl.environment["KUBECONFIG"]
        stackctl.apply("-n", kube.name, site)
        assert stackctl.apply("-n", kube.name, site).actions == {}
    assert [there.get(CONFIG_MAP, "notes")["data"]["vpc"]] == cloud.inventory()["VPC"]
    assert not kube.get(CONFIG_MAP, "notes")
    assert second_cluster.eks_sign_ins[sign_ins]["Action"] == "GetCallerIdentity"

    if front_end == "controller":
        kube.kubectl("delete", site)
    else:
        stackctl.delete("-n", kube.name, "site")
    assert (there.names(CONFIG_MAP), cloud.inventory()) == ([], {})


@pytest.mark.parametrize("route", ["cluster", "auto"])
def test_what_only_ack_can_apply_is_accepted_when_ack_gets_it(
    stackctl, start_controller, kube, route
):
    site = graph("site", nodes.certificate(exportTo={"name": "tls", "key": "tls.crt"}))
    assert "private key" in stackctl("validate", site, status=1).stderr
    stackctl("validate", "--aws", "cluster", site)

    name = "certificates.acm.services.k8s.aws"
    kube.put(*grant("all", {"kind": "ServiceAccount", "name": "default"}, ["*"]))
    kube.put(crd("acm.services.k8s.aws", "Certificate", "v1alpha1"))
    try:
        kube.kubectl("wait", "--for=condition=Established", "crd", name)
        converge(start_controller(f"--aws={route}"), kube, site)
        assert kube.names("acm.services.k8s.aws/v1alpha1/Certificate") == ["certificate"]
    finally:
        kube.delete(CRD, name)
        kube.kubectl("wait", "--for=delete", "crd", name)
