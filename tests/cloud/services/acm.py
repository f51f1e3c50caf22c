from cloud.registry import handles, kind
from cloud.wire import AwsError


@kind(
    "acm",
    "Certificate",
    create="RequestCertificate",
    created_id="result.CertificateArn",
    absent="ResourceNotFoundException",
)
def certificates(acm):
    listed = acm.list_certificates(Includes={"keyTypes": key_types(acm.meta.service_model)})
    return [summary["CertificateArn"] for summary in listed["CertificateSummaryList"]]


def key_types(model):
    return model.shape_for("KeyAlgorithm").enum


def is_issued(request, arn):
    try:
        found = request.ask("acm:DescribeCertificate", CertificateArn=arn)
    except AwsError:
        return False
    return found["Certificate"]["Status"] == "ISSUED"


@handles("acm", "RequestCertificate")
def request_certificate(request):
    details, tokens = request.table("details"), request.table("tokens")
    params = dict(request.params)
    token = params.pop("IdempotencyToken", None)
    if token and tokens.get(token) in details:
        return {"CertificateArn": tokens[token]}
    # moto cannot list a certificate whose options leave out Export.
    result = request.forward({key: it for key, it in params.items() if key != "Options"})
    arn = tokens[token] = result["CertificateArn"]
    details[arn] = {
        "KeyAlgorithm": params.get("KeyAlgorithm", "RSA_2048"),
        "Options": {"CertificateTransparencyLoggingPreference": "ENABLED"}
        | params.get("Options", {}),
    }
    request.begin("Certificate", arn, "PENDING_VALIDATION")
    return result


@handles("acm", "DescribeCertificate")
def describe_certificate(request):
    result = request.forward()
    arn = request.params["CertificateArn"]
    certificate = result["Certificate"]
    certificate |= request.table("details").get(arn, {})
    # Requests spell an algorithm RSA_2048, and descriptions RSA-2048.
    certificate["KeyAlgorithm"] = certificate["KeyAlgorithm"].replace("_", "-")
    certificate["Status"] = request.poll("Certificate", arn) or certificate["Status"]
    return result


@handles("acm", "ListCertificates")
def list_certificates(request):
    """Unless asked for more, ACM lists only certificates with the older RSA keys."""
    wanted = request.params.get("Includes", {}).get("keyTypes", ["RSA_1024", "RSA_2048"])
    result = request.forward({key: it for key, it in request.params.items() if key != "Includes"})
    for summary in result["CertificateSummaryList"]:
        details = request.table("details").get(summary["CertificateArn"], {})
        summary["KeyAlgorithm"] = details.get(
            "KeyAlgorithm", summary.get("KeyAlgorithm", "RSA_2048")
        )
    listed = [it for it in result["CertificateSummaryList"] if it["KeyAlgorithm"] in wanted]
    return {"CertificateSummaryList": listed}


@handles("acm", "UpdateCertificateOptions")
def update_options(request):
    arn = request.params["CertificateArn"]
    options = request.ask("DescribeCertificate", CertificateArn=arn)["Certificate"].get(
        "Options", {}
    )
    request.table("details").setdefault(arn, {})["Options"] = options | request.params["Options"]
    return {}


@handles("acm", "DeleteCertificate")
def delete_certificate(request):
    arn = request.params["CertificateArn"]
    if request.is_in_use(arn):
        raise AwsError("ResourceInUseException", f"Certificate {arn} is in use.")
    result = request.forward()
    request.table("details").pop(arn, None)
    return result
