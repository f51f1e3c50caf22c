"""The stand-in as a test sees it."""

import threading
import time
import traceback
from collections import defaultdict
from dataclasses import dataclass, field

import boto3
from botocore.config import Config
from moto.iam.models import get_account_id_from

from cloud import backend
from cloud.authorization import authorize
from cloud.cloudcontrol.backed import BACKED
from cloud.cloudcontrol.settings import Settings
from cloud.constraints import check_parameters
from cloud.decode import decode
from cloud.encode import encode_error, encode_result
from cloud.faults import EmptyReplyError, Faults
from cloud.registry import KINDS, load_services
from cloud.request import Request
from cloud.server import Server
from cloud.signature import check_signature, is_presigned_put, signer_of
from cloud.transitions import Transitions
from cloud.visibility import Visibility
from cloud.wire import AwsError, HttpReply, MalformedRequestError, service_model

ACCOUNT = "123456789012"
REGION = "us-west-2"
ACCESS_KEY = "AKIASTACKCTLTESTS000"
SECRET_KEY = "not-a-real-secret"
WITNESS_KEY = "AKIASTACKCTLWITNESS0"
READ_PREFIXES = ("Describe", "Get", "List", "Head", "AssumeRole")


@dataclass
class Call:
    service: str
    operation: str
    params: dict
    region: str
    access_key: str = field(repr=False)
    start: float = field(repr=False, default_factory=time.monotonic)
    end: float | None = field(repr=False, default=None)
    error: str | None = None  # the code of the error that it was answered with

    @property
    def is_denied(self):
        return (self.error or "").startswith(("AccessDenied", "Unauthorized", "Authorization"))

    @property
    def writes(self):
        return not self.operation.startswith(READ_PREFIXES)


class Unpaged:
    """A boto3 client whose lists are whole."""

    def __init__(self, client):
        self._client = client

    def __getattr__(self, name):
        client = self._client
        if name not in client.meta.method_to_api_mapping or not client.can_paginate(name):
            return getattr(client, name)

        def call(**params):
            paginator = client.get_paginator(name)
            first, *more = paginator.paginate(**params)
            # The joined result lacks the members of an empty list.
            return paginator.paginate(**params).build_full_result() if more else first

        return call


class Cloud:
    """moto keeps its state in globals, so a process has one Cloud, reset between tests."""

    def __init__(self, port=0):
        load_services()
        self._lock = threading.RLock()  # moto is not thread-safe
        self._session = boto3.Session(WITNESS_KEY, SECRET_KEY)
        self._clients = {}
        self.faults = Faults()
        self._threads = []
        self._server = Server(self._answer, port)
        self.reset()
        self.host = f"127.0.0.1:{self._server.server_address[1]}"
        self.url = f"http://{self.host}"

    def reset(self, *, plain=False):
        """Empties the account. With `plain`, nothing is mended or checked on the way to moto."""
        self.drain()
        with self._lock:
            backend.reset()
            self.plain = plain
            self.account = ACCOUNT  # the one that the keys lead to
            self.calls = []  # the product's, in order of arrival
            self.defects = []  # malformed requests, and crashes of the stand-in
            self.eks_api_server = None  # (URL, base64 CA) that new EKS clusters give as theirs
            self.eks_update_errors = []  # each fails one of the next updates, with this message
            self.eks_shows_updates = True  # EKS stays ACTIVE through some
            self.service_routes = []  # that other services of AWS have put in every table
            self.seconds_skipped = 0  # a test adds to it, to get past a rule that goes by time
            self.policy = None  # if set, the IAM policy that the product's own keys are held to
            self.cloud_control = Settings()
            self.tables = defaultdict(dict)
            self.services_used = defaultdict(set)  # service: regions
            self.transitions = Transitions()
            self.visibility = Visibility()

    def now(self):
        return time.time() + self.seconds_skipped

    def drain(self):
        """Ends all faults, and finishes the requests that a killed client left behind."""
        self.faults.clear()
        self._server.wait_until_idle()
        while self._threads:
            self._threads.pop().join()

    def start_thread(self, function, *arguments):
        """For work that goes on after a reply. drain() waits for it."""
        self._threads.append(threading.Thread(target=function, args=arguments))
        self._threads[-1].start()

    def stop(self):
        self.faults.clear()
        self._server.stop()

    @property
    def environment(self):
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def client(self, service, region=REGION):
        """The witness: a boto3 client whose calls are not logged and meet no fault."""
        if (service, region) not in self._clients:
            config = Config(retries={"total_max_attempts": 1}, proxies={}, read_timeout=300)
            self._clients[service, region] = self._session.client(
                service, region, endpoint_url=self.url, config=config
            )
        return self._clients[service, region]

    def inventory(self):
        """{kind: sorted ids} of what is alive in any region, without AWS's own defaults."""
        found = defaultdict(set)
        for kind in KINDS:
            for region in list(self.services_used.get(kind.service, ())):
                found[kind.name].update(kind.listing(Unpaged(self.client(kind.service, region))))
        for (_, _, _, name), models in list(self.tables.items()):
            if name.startswith("AWS::") and name not in BACKED:
                found[name].update(models)
        return {name: sorted(identifiers) for name, identifiers in found.items() if identifiers}

    def models(self, type_name):
        """{identifier: model} of a Cloud Control type, with the values that no read gives."""
        tables = [it for key, it in list(self.tables.items()) if key[-1] == type_name]
        return {identifier: model for table in tables for identifier, model in table.items()}

    def census(self):
        """{kind: how many are alive}."""
        return {name: len(identifiers) for name, identifiers in self.inventory().items()}

    def slow(self, *kinds, ready=0, gone=0):
        """From now on, the kinds take so many reads to finish a create or update, or a delete."""
        for kind in kinds:
            self.transitions.reads_until_ready[kind] = ready
            self.transitions.reads_until_gone[kind] = gone

    def settle(self):
        """Finishes every slow change now."""
        with self._lock:
            self.transitions.settle()

    def show_late(self, *kinds, misses=2, seconds=1.0):
        """New objects of these kinds stay unseen for so many calls, or at most `seconds`."""
        for kind in kinds:
            self.visibility.delays[kind] = (misses, seconds)

    def _answer(self, http):
        signer = signer_of(http)
        call = None
        try:
            call = self._accept(http, signer)
            if signer.access_key == WITNESS_KEY or is_presigned_put(http):
                return self._act(call, http)
            self.calls.append(call)
            if self.policy and signer.access_key == ACCESS_KEY:
                authorize(self.policy, call)
            self.faults.strike_before(call)
            reply = self._act(call, http)
            self.faults.strike_after(call)
            return reply
        except EmptyReplyError:
            return HttpReply(200, {}, b"")
        except AwsError as error:
            if isinstance(error, MalformedRequestError):
                self.defects.append(f"{signer.service}: {error.message}")
            if call:
                call.error = error.code
            return encode_error(service_model(signer.service), error)
        finally:
            if call:
                call.end = time.monotonic()

    def _accept(self, http, signer):
        if signer.access_key == ACCESS_KEY and (
            "Authorization" in http.headers or signer.service == "s3"
        ):
            check_signature(http, signer.service, SECRET_KEY)
        with self._lock:
            operation, params = decode(signer.service, http)
        return Call(signer.service, operation, params, signer.region, signer.access_key)

    def _act(self, call, http):
        with self._lock:
            self.services_used[call.service].add(call.region)
            try:
                return self._dispatch(call, http)
            except AwsError as error:
                call.error = error.code
                return encode_error(service_model(call.service), error)
            except Exception:
                if not self.plain:
                    self.defects.append(f"{call} crashed the stand-in:\n{traceback.format_exc()}")
                call.error = "InternalError"
                return encode_error(service_model(call.service), AwsError(call.error, status=500))

    def _dispatch(self, call, http):
        is_ours = call.access_key in (ACCESS_KEY, WITNESS_KEY)
        account = self.account if is_ours else get_account_id_from(call.access_key)
        request = Request(
            self,
            call.service,
            call.operation,
            call.params,
            account,
            call.region,
            from_product=call.access_key != WITNESS_KEY,
            original=http,
        )
        if call.service == "iam" and "PolicyArn" in call.params:
            backend.load_managed_policy(call.params["PolicyArn"], account)
        if not self.plain:
            check_parameters(request.model, call.params)
            if request.from_product and self.visibility.concerns(call.service):
                return encode_result(request.model, self.visibility.run(request))
            if request.mends:
                return encode_result(request.model, request.run())
        reply = backend.send(http, account)
        if reply.status >= 400:
            call.error = backend.to_error(request.model, reply).code
        return reply
