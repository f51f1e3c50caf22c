"""A subnet's association with a route table goes with the subnet."""

from cloud.registry import handles
from cloud.services.ec2 import where


@handles("ec2", "DeleteSubnet")
def disassociate_route_table(request):
    subnet = request.params["SubnetId"]
    result = request.forward()
    associated = where("association.subnet-id", subnet)
    for table in request.moto("DescribeRouteTables", Filters=associated)["RouteTables"]:
        for it in table["Associations"]:
            if it.get("SubnetId") == subnet:
                request.moto("DisassociateRouteTable", AssociationId=it["RouteTableAssociationId"])
    return result
