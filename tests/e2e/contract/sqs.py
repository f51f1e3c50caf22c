import json

from contract import Case, Edit, tag_map
from support.manifests import node


def read(cloud, queue):
    sqs, url = cloud.client("sqs"), queue.status["queueURL"]
    attributes = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
    redrive = json.loads(attributes.get("RedrivePolicy") or "null")
    return attributes | sqs.list_queue_tags(QueueUrl=url) | {"RedrivePolicy": redrive}


def drift(cloud, queue):
    changed = {"VisibilityTimeout": "1"}
    cloud.client("sqs").set_queue_attributes(QueueUrl=queue.status["queueURL"], Attributes=changed)


REDRIVE = '{"maxReceiveCount": "3", "deadLetterTargetArn": "${dead.status.queueARN}"}'

CASES = [
    Case(
        "sqs/Queue",
        read,
        needs=[node("dead", "sqs/Queue", {"queueName": "dead"})],
        tags=tag_map,
        create=Edit({"queueName": "jobs", "delaySeconds": "5"}, {"DelaySeconds": "5"}),
        updates=[
            Edit(
                {"delaySeconds": None, "visibilityTimeout": "90", "redrivePolicy": REDRIVE},
                {
                    "DelaySeconds": "0",
                    "VisibilityTimeout": "90",
                    "RedrivePolicy.deadLetterTargetArn": "${dead.status.queueARN}",
                },
            ),
            Edit({"redrivePolicy": None}, {"RedrivePolicy.deadLetterTargetArn": None}),
        ],
        drift=drift,
        fixed=Edit({"queueName": "jobs.fifo", "fifoQueue": "true"}, {"FifoQueue": "true"}),
    )
]
