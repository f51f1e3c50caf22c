from contract import VPC_ID, Case, Edit, vpc
from contract.ec2_network import OTHER_VPC
from support.manifests import node


def read_zone(cloud, zone):
    route53 = cloud.client("route53")
    tags = route53.list_tags_for_resource(ResourceType="hostedzone", ResourceId=zone.id)
    return route53.get_hosted_zone(Id=zone.id) | tags


def read_record(cloud, record):
    zone, _, record_type = record.id.split("/")
    listed = cloud.client("route53").list_resource_record_sets(HostedZoneId=zone)
    (found,) = (it for it in listed["ResourceRecordSets"] if it["Type"] == record_type)
    return found


def point_elsewhere(cloud, record):
    changed = read_record(cloud, record)
    changed["AliasTarget"]["DNSName"] = "other.example.net"
    batch = {"Changes": [{"Action": "UPSERT", "ResourceRecordSet": changed}]}
    cloud.client("route53").change_resource_record_sets(
        HostedZoneId=record.id.partition("/")[0], ChangeBatch=batch
    )


def values(*texts):
    return [{"value": text} for text in texts]


CASES = [
    Case(
        "route53/HostedZone",
        read_zone,
        needs=[vpc(), OTHER_VPC],
        create=Edit(
            {"name": "Corp.Example", "vpcs": [{"vpcID": VPC_ID}]},
            {"HostedZone.Name": "corp.example.", "VPCs[].VPCId": [VPC_ID]},
        ),
        updates=[
            Edit(
                {
                    "hostedZoneConfig.comment": "inside",
                    "vpcs": [{"vpcID": "${other.status.vpcID}"}],
                },
                {"HostedZone.Config.Comment": "inside", "VPCs[].VPCId": ["${other.status.vpcID}"]},
            )
        ],
        drift=lambda cloud, zone: cloud.client("route53").update_hosted_zone_comment(
            Id=zone.id, Comment="other"
        ),
        fixed=Edit({"name": "next.example."}, {"HostedZone.Name": "next.example."}),
    ),
    Case(
        "route53/RecordSet",
        read_record,
        needs=[node("zone", "route53/HostedZone", {"name": "example.com"})],
        tags=None,
        create=Edit(
            {
                "hostedZoneRef": {"from": {"name": "zone"}},
                "name": "*.Apps",
                "recordType": "A",
                "ttl": 60,
                "resourceRecords": values("192.0.2.1"),
            },
            {"Name": "\\052.apps.example.com.", "TTL": 60},
        ),
        updates=[
            Edit(
                {"ttl": 300, "resourceRecords": values("192.0.2.2", "192.0.2.3")},
                {"TTL": 300, "ResourceRecords[].Value": ["192.0.2.2", "192.0.2.3"]},
            ),
            Edit(
                {
                    "ttl": None,
                    "resourceRecords": None,
                    "aliasTarget": {
                        "dnsName": "D1.cloudfront.net",
                        "hostedZoneID": "Z2FDTNDATAQYW2",
                    },
                },
                {
                    "TTL": None,
                    "ResourceRecords[].Value": None,
                    "AliasTarget.DNSName": "d1.cloudfront.net.",
                },
            ),
        ],
        drift=point_elsewhere,
        fixed=Edit(
            {
                "recordType": "CNAME",
                "aliasTarget": None,
                "ttl": 5,
                "resourceRecords": values("a.test"),
            },
            {
                "Type": "CNAME",
                "TTL": 5,
                "ResourceRecords[].Value": ["a.test"],
                "AliasTarget.DNSName": None,
            },
        ),
    ),
]
