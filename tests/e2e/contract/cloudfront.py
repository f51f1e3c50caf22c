from contract import Case, Edit
from support.manifests import node

CONTROL = {
    "name": "site",
    "originAccessControlOriginType": "s3",
    "signingBehavior": "always",
    "signingProtocol": "sigv4",
}
ORIGIN = {
    "id": "files",
    "domainName": "site.s3.amazonaws.com",
    "originAccessControlID": "${oac.status.id}",
}
BEHAVIOR = {"targetOriginID": "files", "viewerProtocolPolicy": "https-only"}
CERTIFICATE = {"domainName": "example.com", "subjectAlternativeNames": ["*.example.com"]}


def read_distribution(cloud, it):
    cloudfront = cloud.client("cloudfront")
    config = cloudfront.get_distribution_config(Id=it.id)["DistributionConfig"]
    return config | cloudfront.list_tags_for_resource(Resource=it.arn)


def change_comment(cloud, it):
    cloudfront = cloud.client("cloudfront")
    found = cloudfront.get_distribution_config(Id=it.id)
    config = found["DistributionConfig"] | {"Comment": "by hand"}
    cloudfront.update_distribution(Id=it.id, IfMatch=found["ETag"], DistributionConfig=config)


def read_control(cloud, it):
    found = cloud.client("cloudfront").get_origin_access_control(Id=it.id)
    return found["OriginAccessControl"]["OriginAccessControlConfig"]


def stop_signing(cloud, it):
    cloudfront = cloud.client("cloudfront")
    cloudfront.update_origin_access_control(
        Id=it.id,
        IfMatch=cloudfront.get_origin_access_control(Id=it.id)["ETag"],
        OriginAccessControlConfig=read_control(cloud, it) | {"SigningBehavior": "never"},
    )


CASES = [
    Case(
        "cloudfront/Distribution",
        read_distribution,
        needs=[
            node("oac", "cloudfront/OriginAccessControl", {"originAccessControlConfig": CONTROL}),
            node("cert", "acm/Certificate", CERTIFICATE, annotations={"region": "us-east-1"}),
        ],
        create=Edit(
            {
                "distributionConfig": {
                    "comment": "R&D <site>",
                    "enabled": True,
                    "origins": {"items": [ORIGIN]},
                    "defaultCacheBehavior": BEHAVIOR,
                    "defaultRootObject": "index.html",
                }
            },
            {"Comment": "R&D <site>", "Origins.Items[0].OriginAccessControlId": "${oac.status.id}"},
        ),
        updates=[
            Edit(
                {
                    "distributionConfig.aliases.items": ["www.example.com", "example.com"],
                    "distributionConfig.viewerCertificate.acmCertificateRef.from.name": "cert",
                    "distributionConfig.cacheBehaviors.items": [BEHAVIOR | {"pathPattern": "/a/*"}],
                    "distributionConfig.defaultRootObject": None,
                },
                {
                    "Aliases.Items": ["example.com", "www.example.com"],
                    "ViewerCertificate.ACMCertificateArn": "${cert.status.ackResourceMetadata.arn}",
                    "CacheBehaviors.Items[].PathPattern": ["/a/*"],
                    "DefaultRootObject": "",
                },
            ),
            Edit(
                {"distributionConfig.aliases.items": ["example.com"]},
                {"Aliases.Items": ["example.com"]},
            ),
        ],
        drift=change_comment,
        fixed=Edit({"distributionConfig.staging": True}, {"Staging": True}),
    ),
    Case(
        "cloudfront/OriginAccessControl",
        read_control,
        tags=None,
        create=Edit({"originAccessControlConfig": CONTROL}, {"SigningBehavior": "always"}),
        updates=[Edit({"originAccessControlConfig.description": "new"}, {"Description": "new"})],
        drift=stop_signing,
        fixed=Edit({"originAccessControlConfig.name": "other"}, {"Name": "other"}),
    ),
]
