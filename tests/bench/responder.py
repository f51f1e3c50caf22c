"""Just enough of AWS for security groups and VPCs, many times faster than moto.

A VPC is pending for as many seconds as its tag `pending` says. Signatures are not checked.
"""

import asyncio
import itertools
import re
import threading
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from urllib.parse import unquote_plus

ACCOUNT = "123456789012"
CONTENT_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


class RefusalError(Exception):
    """Its text is EC2's error code."""


@dataclass(slots=True)
class Thing:
    xml: str
    tags: dict
    terms: list  # the (filter, value) pairs that find it
    created: float
    ready: float


def numbered(form, pattern):
    """The values of a list in a request; `pattern` has {} for the index."""
    for index in itertools.count(1):
        if (value := form.get(pattern.format(index))) is None:
            return
        yield value


def page(form, things):
    """(the things that a request gets, the element that says how to go on)."""
    start = int(form.get("NextToken", 0))
    end = start + int(form.get("MaxResults", len(things)))
    return things[start:end], f"<nextToken>{end}</nextToken>" if end < len(things) else ""


class Ec2:
    """Values are echoed unescaped, so they must need no escaping in XML."""

    def __init__(self):
        self.things = {}
        self.unread = set()  # ids leave it as they are described
        self._index = defaultdict(set)
        self._serials = itertools.count(1)

    def _add(self, form, identifier, xml, terms):
        stem = "TagSpecification.1.Tag.{}."
        tags = dict(zip(numbered(form, stem + "Key"), numbered(form, stem + "Value"), strict=True))
        pairs = "".join(f"<item><key>{k}</key><value>{v}</value></item>" for k, v in tags.items())
        xml += f"<ownerId>{ACCOUNT}</ownerId><tagSet>{pairs}</tagSet>"
        terms += [(f"tag:{key}", value) for key, value in tags.items()]
        now = time.monotonic()
        self.things[identifier] = Thing(xml, tags, terms, now, now + float(tags.get("pending", 0)))
        for term in terms:
            self._index[term].add(identifier)

    def _select(self, form, id_parameter, prefix, absent):
        matches = [
            set().union(*(self._index.get((name, it), ()) for it in values))
            if len(values := list(numbered(form, f"Filter.{index}.Value.{{}}"))) > 1
            else self._index.get((name, values[0]), set())
            for index, name in enumerate(numbered(form, "Filter.{}.Name"), 1)
        ]
        if named := set(numbered(form, id_parameter + ".{}")):
            if not all(it in self.things for it in named):
                raise RefusalError(absent)
            matches.append(named)
        found = set.intersection(*sorted(matches, key=len)) if matches else set(self.things)
        self.unread -= found
        return [self.things[it] for it in sorted(found) if it.startswith(prefix)]

    def get_caller_identity(self, form):
        identity = f"<Account>{ACCOUNT}</Account><Arn>arn:aws:iam::{ACCOUNT}:user/bench</Arn>"
        return f"<GetCallerIdentityResult>{identity}</GetCallerIdentityResult>"

    def create_security_group(self, form):
        name, vpc = form["GroupName"], form["VpcId"]
        if self._index.get(("group-name", name)):
            raise RefusalError("InvalidGroup.Duplicate")
        identifier = f"sg-{next(self._serials):017x}"
        xml = (
            f"<groupId>{identifier}</groupId><groupName>{name}</groupName><vpcId>{vpc}</vpcId>"
            f"<groupDescription>{form['GroupDescription']}</groupDescription><ipPermissions/>"
            "<ipPermissionsEgress><item><ipProtocol>-1</ipProtocol><ipRanges><item>"
            "<cidrIp>0.0.0.0/0</cidrIp></item></ipRanges></item></ipPermissionsEgress>"
        )
        terms = [("group-id", identifier), ("group-name", name), ("vpc-id", vpc)]
        self._add(form, identifier, xml, terms)
        return f"<groupId>{identifier}</groupId>"

    def describe_security_groups(self, form):
        groups, more = page(form, self._select(form, "GroupId", "sg-", "InvalidGroup.NotFound"))
        items = "".join(f"<item>{it.xml}</item>" for it in groups)
        return f"<securityGroupInfo>{items}</securityGroupInfo>{more}"

    def describe_security_group_rules(self, form):
        rules = "".join(
            f"<item><groupId>{it}</groupId><securityGroupRuleId>sgr{it[2:]}</securityGroupRuleId>"
            "<isEgress>true</isEgress><ipProtocol>-1</ipProtocol><cidrIpv4>0.0.0.0/0</cidrIpv4></item>"
            for it in numbered(form, "Filter.1.Value.{}")
        )
        return f"<securityGroupRuleSet>{rules}</securityGroupRuleSet>"

    def delete_security_group(self, form):
        if not (group := self.things.pop(form["GroupId"], None)):
            raise RefusalError("InvalidGroup.NotFound")
        for term in group.terms:
            self._index[term].remove(form["GroupId"])
        return "<return>true</return>"

    def create_vpc(self, form):
        identifier = f"vpc-{next(self._serials):017x}"
        xml = f"<vpcId>{identifier}</vpcId><cidrBlock>{form['CidrBlock']}</cidrBlock>"
        self._add(form, identifier, xml, [("vpc-id", identifier)])
        return f"<vpc>{xml}<state>pending</state></vpc>"

    def describe_vpcs(self, form):
        now = time.monotonic()
        vpcs, more = page(form, self._select(form, "VpcId", "vpc-", "InvalidVpcID.NotFound"))
        items = "".join(
            f"<item>{it.xml}<state>{'pending' if now < it.ready else 'available'}</state></item>"
            for it in vpcs
        )
        return f"<vpcSet>{items}</vpcSet>{more}"

    def describe_vpc_attribute(self, form):
        return f"<{form['Attribute']}><value>true</value></{form['Attribute']}>"

    def describe_stacks(self, form):
        return "<DescribeStacksResult><Stacks/></DescribeStacksResult>"


class TokenBucket:
    def __init__(self, size, refill_a_second):
        self._size, self._rate = size, refill_a_second
        self._tokens, self._filled = size, time.monotonic()

    def take(self):
        now = time.monotonic()
        self._tokens = min(self._size, self._tokens + (now - self._filled) * self._rate)
        self._filled = now
        if self._tokens < 1:
            return False
        self._tokens -= 1
        return True


class Connection(asyncio.Protocol):
    def __init__(self, answer, latency):
        self._answer, self._latency = answer, latency
        self._received = b""

    def connection_made(self, transport):
        self._transport = transport

    def data_received(self, data):
        self._received += data
        head, is_whole, body = self._received.partition(b"\r\n\r\n")
        if not is_whole or len(body) < int(CONTENT_LENGTH.search(head)[1]):
            return
        self._received = b""
        if self._latency:
            self._after_one_way(lambda: self._reply_later(self._answer(body)))
        else:
            self._transport.write(self._answer(body))

    def _reply_later(self, reply):
        self._after_one_way(lambda: self._transport.write(reply))

    def _after_one_way(self, action):
        asyncio.get_running_loop().call_later(self._latency / 2, action)


class Responder:
    """Serves on a thread for the length of a `with` block."""

    def __init__(self, latency=0):
        self.ec2 = Ec2()
        self.calls = Counter()
        self.allowance = None  # a TokenBucket, to throttle as EC2 does
        self.throttled = 0
        self._actions = {
            name.title().replace("_", ""): getattr(self.ec2, name)
            for name in vars(Ec2)
            if not name.startswith("_")
        }
        self._loop = asyncio.new_event_loop()
        listening = self._loop.create_server(
            lambda: Connection(self._answer, latency), "127.0.0.1", 0, backlog=1024
        )
        self._server = self._loop.run_until_complete(listening)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._server.close()
        self._loop.close()

    @property
    def cpu_seconds(self):
        return time.clock_gettime(time.pthread_getcpuclockid(self._thread.ident))

    def _answer(self, body):
        # One pass of unquoting serves, as no value here holds & or =.
        form = dict(pair.split("=", 1) for pair in unquote_plus(body.decode()).split("&"))
        action = form["Action"]
        self.calls[action] += 1
        try:
            if self.allowance and not self.allowance.take():
                self.throttled += 1
                raise RefusalError("RequestLimitExceeded")
            if action not in self._actions:
                raise RefusalError("InvalidAction")
            status, xml = 200, f"<{action}Response>{self._actions[action](form)}</{action}Response>"
        except RefusalError as refusal:
            error = f"<Code>{refusal}</Code><Message>{action}</Message>"
            status, xml = 400, f"<Response><Errors><Error>{error}</Error></Errors></Response>"
        return f"HTTP/1.1 {status} \r\nContent-Length: {len(xml)}\r\n\r\n{xml}".encode()

    def serve(self, step):
        """The figures of `step()`, with the responder's own."""
        requests, cpu_seconds = self.calls.total(), self.cpu_seconds
        return {
            **step(),
            "requests": self.calls.total() - requests,
            "responder CPU s": self.cpu_seconds - cpu_seconds,
        }
