from contract import Case, Edit

LOGGING = "CertificateTransparencyLoggingPreference"


def read(cloud, it):
    acm = cloud.client("acm")
    found = acm.describe_certificate(CertificateArn=it.arn)["Certificate"]
    return found | acm.list_tags_for_certificate(CertificateArn=it.arn)


def drift(cloud, it):
    cloud.client("acm").update_certificate_options(
        CertificateArn=it.arn, Options={LOGGING: "ENABLED"}
    )


CASES = [
    Case(
        "acm/Certificate",
        read,
        create=Edit(
            {
                "domainName": "example.com",
                "subjectAlternativeNames": ["www.example.com"],
                "keyAlgorithm": "EC_prime256v1",
            },
            {"SubjectAlternativeNames": ["example.com", "www.example.com"]},
        ),
        updates=[
            Edit(
                {"options.certificateTransparencyLoggingPreference": "DISABLED"},
                {f"Options.{LOGGING}": "DISABLED"},
            )
        ],
        drift=drift,
        fixed=Edit(
            {"subjectAlternativeNames": ["api.example.com"]},
            {"SubjectAlternativeNames": ["example.com", "api.example.com"]},
        ),
    )
]
