"""Puts each order that it is called with on the queue."""

import json
import os

import boto3


def handle(event: dict[str, object], context: object) -> None:
    queue = os.environ["QUEUE_URL"]
    boto3.client("sqs").send_message(QueueUrl=queue, MessageBody=json.dumps(event))
