from cloud.policies import reformatted
from cloud.registry import handles, kind
from cloud.wire import AwsError


def name_in(url):
    return url.rpartition("/")[2]


@kind(
    "sqs",
    "Queue",
    create="CreateQueue",
    created_id="[params.QueueName, result.QueueUrl]",
    absent="QueueDoesNotExist",
)
def queues(sqs):
    return [name_in(url) for url in sqs.list_queues().get("QueueUrls", [])]


def with_policy_reformatted(params):
    attributes = params.get("Attributes", {})
    if not attributes.get("Policy"):
        return params
    policy = reformatted(attributes["Policy"], "InvalidAttributeValue")
    return params | {"Attributes": attributes | {"Policy": policy}}


@handles("sqs", "CreateQueue")
def create_queue(request):
    name = request.params["QueueName"]
    if request.poll("Queue", name):
        raise AwsError(
            "QueueDeletedRecently",
            "You must wait 60 seconds after deleting a queue before you can create another with "
            "the same name.",
        )
    # Creating a queue that exists succeeds, but it never changes its tags.
    for url in request.moto("ListQueues", QueueNamePrefix=name).get("QueueUrls", []):
        if name_in(url) == name and "tags" in request.params:
            if (
                request.moto("ListQueueTags", QueueUrl=url).get("Tags", {})
                == request.params["tags"]
            ):
                continue
            raise AwsError("QueueNameExists", "A queue already exists with different tags")
    return request.forward(with_policy_reformatted(request.params))


@handles("sqs", "SetQueueAttributes")
def set_attributes(request):
    if "FifoQueue" in request.params["Attributes"]:
        raise AwsError("InvalidAttributeName", "Unknown Attribute FifoQueue.")
    url, params = request.params["QueueUrl"], with_policy_reformatted(request.params)
    request.moto("GetQueueAttributes", QueueUrl=url)
    request.begin("Queue attributes", url, "spreading", lambda: request.forward(params))
    return {}


@handles("sqs", "GetQueueAttributes")
def get_attributes(request):
    request.poll("Queue attributes", request.params["QueueUrl"])
    return request.forward()


@handles("sqs", "DeleteQueue")
def delete_queue(request):
    result = request.forward()
    request.begin("Queue", name_in(request.params["QueueUrl"]), "deleted", deleting=True)
    return result
