"""Questions about a run that many tests ask."""

from itertools import pairwise

from cloud.visibility import mentions

# Where a test must sit out the whole wait for late visibility, it is made short.
SHORT_WINDOW = ("--visibility-window", "300ms")
CREATES = ("Create", "RunInstances", "RequestCertificate")


def assert_settled(stackctl, *arguments, **options):
    """Another apply has nothing to do, and writes nothing."""
    again = stackctl.apply(*arguments, **options)
    assert again.writes == [], again
    assert set(again.actions.values()) <= {"read", "skip"}, again
    return again


def assert_refused(result, *words):
    """Before any write, and with an error that says these words."""
    assert result.status == 1, result
    assert result.writes == [], result
    for word in words:
        assert word in result.text, result


def calls_to(result, operation, about=None):
    return [
        call
        for call in result.calls
        if call.operation == operation and (about is None or mentions(call.params, about))
    ]


def only_call(result, operation, about=None):
    (call,) = calls_to(result, operation, about)
    return call


def assert_in_order(*calls):
    """Each was answered before the next was sent."""
    for earlier, later in pairwise(calls):
        assert earlier.end <= later.start, f"{later} did not wait for {earlier}"


def operations_written(result):
    return [call.operation for call in result.writes]


def creations(result):
    return [
        it for it in operations_written(result) if it.startswith(CREATES) and it != "CreateTags"
    ]


def queue_tags(cloud, name):
    sqs = cloud.client("sqs")
    return sqs.list_queue_tags(QueueUrl=sqs.get_queue_url(QueueName=name)["QueueUrl"]).get(
        "Tags", {}
    )


def kill_after(stackctl, cloud, when, *arguments):
    """Starts stackctl, and kills it once the service has acted on a call but not yet replied."""
    hold = cloud.faults.hold_reply(when)
    process = stackctl.start(*arguments)
    process.wait_until(hold.struck.is_set, "the call to hold")
    result = process.kill()
    cloud.drain()
    return result


def listeners(cloud):
    """{port: listener} of the one load balancer."""
    elbv2 = cloud.client("elbv2")
    (balancer,) = elbv2.describe_load_balancers()["LoadBalancers"]
    found = elbv2.describe_listeners(LoadBalancerArn=balancer["LoadBalancerArn"])["Listeners"]
    return {it["Port"]: it for it in found}


def records(cloud, record_type):
    """Those of the one hosted zone."""
    route53 = cloud.client("route53")
    (zone,) = route53.list_hosted_zones()["HostedZones"]
    found = route53.list_resource_record_sets(HostedZoneId=zone["Id"])["ResourceRecordSets"]
    return [it for it in found if it["Type"] == record_type]


def queues(cloud):
    urls = cloud.client("sqs").list_queues().get("QueueUrls", [])
    return sorted(url.rpartition("/")[2] for url in urls)
