"""Hosted zones and their records."""

import re
from datetime import datetime, timezone

from cloud.registry import handles, kind
from cloud.wire import AwsError


@kind("route53", "HostedZone")
def zones(route53):
    return [it["Id"].rpartition("/")[2] for it in route53.list_hosted_zones()["HostedZones"]]


@kind("route53", "RecordSet")
def records(route53):
    return [
        " ".join(filter(None, [record["Name"], record["Type"], record.get("SetIdentifier")]))
        for zone in route53.list_hosted_zones()["HostedZones"]
        for record in route53.list_resource_record_sets(HostedZoneId=zone["Id"])[
            "ResourceRecordSets"
        ]
        if record["Name"] != zone["Name"] or record["Type"] not in ("NS", "SOA")
    ]


def stored_name(name):
    """In lower case, with a final dot, and with odd characters as octal escapes."""
    escaped = re.sub(r"[^a-z0-9_.\\-]", lambda it: f"\\{ord(it[0]):03o}", name.lower())
    return escaped.removesuffix(".") + "."


def order_of(record):
    labels = reversed(record["Name"].removesuffix(".").split("."))
    return ".".join(labels) + ".", record.get("Type", ""), record.get("SetIdentifier", "")


def zone_of(request):
    """The zone's name, and its records. moto neither sorts them as AWS does nor checks changes."""
    identifier = request.params["HostedZoneId"]
    name = request.moto("GetHostedZone", Id=identifier)["HostedZone"]["Name"]
    return name, request.table("records")[identifier]


@handles("route53", "CreateHostedZone")
def create_zone(request):
    params = request.params | {"Name": stored_name(request.params["Name"])}
    if params["CallerReference"] in request.table("caller references"):
        raise AwsError("HostedZoneAlreadyExists", "The caller reference has been used", 409)
    is_private = "VPC" in params
    if params.get("HostedZoneConfig", {}).get("PrivateZone") and not is_private:
        raise AwsError("InvalidVPCId", "A private hosted zone must be associated with a VPC")
    if is_private and params["VPC"].keys() != {"VPCId", "VPCRegion"}:
        raise AwsError("InvalidInput", "A VPC needs its id and its region")
    comment = params.get("HostedZoneConfig", {}).get("Comment", "")
    params["HostedZoneConfig"] = {"Comment": comment, "PrivateZone": is_private}
    result = request.forward(params)
    identifier = result["HostedZone"]["Id"].rpartition("/")[2]
    request.table("caller references")[params["CallerReference"]] = identifier
    own = request.moto("ListResourceRecordSets", HostedZoneId=identifier)["ResourceRecordSets"]
    request.table("records")[identifier] = {order_of(it): it for it in own}
    return result


@handles("route53", "DeleteHostedZone")
def refuse_while_records_remain(request):
    if len(request.table("records").get(request.params["Id"], ())) > 2:
        raise AwsError("HostedZoneNotEmpty", "The hosted zone contains resource record sets")
    return request.forward()


@handles("route53", "AssociateVPCWithHostedZone")
def associate_once(request):
    zone = request.moto("GetHostedZone", Id=request.params["HostedZoneId"])
    if request.params["VPC"] in zone.get("VPCs", []):
        raise AwsError("ConflictingDomainExists", "The VPC is already associated with the zone")
    return request.forward()


def refused(message):
    return AwsError("InvalidChangeBatch", f"[{message}]")


def stored_record(given, zone_name):
    record = given | {"Name": stored_name(given["Name"])}
    if not f".{record['Name']}".endswith(f".{zone_name}"):
        raise refused(f"RRSet with DNS name {record['Name']} is not permitted in zone {zone_name}")
    plain = {"TTL", "ResourceRecords"} & record.keys()
    if len(plain) != (0 if "AliasTarget" in record else 2):
        raise AwsError(
            "InvalidInput", "Expected exactly one of [AliasTarget, all of [TTL, ResourceRecords]]"
        )
    if alias := record.get("AliasTarget"):
        record["AliasTarget"] = alias | {"DNSName": stored_name(alias["DNSName"])}
    return record


def apply_change(records, action, record):
    key = order_of(record)
    described = f"resource record set [name='{record['Name']}', type='{record['Type']}']"
    if action == "DELETE":
        if key not in records:
            raise refused(f"Tried to delete {described} but it was not found")
        if records.pop(key) != record:
            raise refused(f"Tried to delete {described} but the values provided do not match")
        return
    if action == "CREATE" and key in records:
        raise refused(f"Tried to create {described} but it already exists")
    for name, other_type, identifier in records:
        is_odd_cname = other_type != key[1] and "CNAME" in (other_type, key[1])
        is_odd_policy = other_type == key[1] and bool(identifier) != bool(key[2])
        if name == key[0] and (is_odd_cname or is_odd_policy):
            raise refused(f"{described} conflicts with other records with the same DNS name")
    records[key] = record


@handles("route53", "ChangeResourceRecordSets")
def change_records(request):
    zone_name, before = zone_of(request)
    after = dict(before)
    for change in request.params["ChangeBatch"]["Changes"]:
        apply_change(after, change["Action"], stored_record(change["ResourceRecordSet"], zone_name))
    request.table("records")[request.params["HostedZoneId"]] = after
    changes = request.table("changes")
    identifier = f"C{len(changes)}"
    changes[identifier] = {"Id": f"/change/{identifier}", "SubmittedAt": datetime.now(timezone.utc)}
    request.begin("RecordSet", identifier, "PENDING")
    return {"ChangeInfo": changes[identifier] | {"Status": "PENDING"}}


@handles("route53", "GetChange")
def get_change(request):
    identifier = request.params["Id"]
    if identifier not in request.table("changes"):
        raise AwsError("NoSuchChange", f"Could not find resource with ID: {identifier}", 404)
    status = request.poll("RecordSet", identifier) or "INSYNC"
    return {"ChangeInfo": request.table("changes")[identifier] | {"Status": status}}


@handles("route53", "ListResourceRecordSets")
def list_records(request):
    params, (_, stored) = request.params, zone_of(request)
    start = ()
    if "StartRecordName" in params:
        start = order_of(
            {
                "Name": stored_name(params["StartRecordName"]),
                "Type": params.get("StartRecordType", ""),
                "SetIdentifier": params.get("StartRecordIdentifier", ""),
            }
        )
    listed = [stored[key] for key in sorted(stored) if key >= start]
    size = int(params.get("MaxItems", 300))
    page = {"ResourceRecordSets": listed[:size], "MaxItems": str(size), "IsTruncated": False}
    if len(listed) > size:
        following = listed[size]
        page |= {
            "IsTruncated": True,
            "NextRecordName": following["Name"],
            "NextRecordType": following["Type"],
        }
        if "SetIdentifier" in following:
            page["NextRecordIdentifier"] = following["SetIdentifier"]
    return page
