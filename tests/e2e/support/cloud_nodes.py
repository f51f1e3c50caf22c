"""Small valid nodes of Cloud Control's types. Keywords add to the spec, or replace part of it."""

from support.nodes import build

POLICY = {
    "Version": "2012-10-17",
    "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}],
}


def ref(identifier):
    return f"${{{identifier}.status.ref}}"


def cluster(identifier="cluster", **changes):
    return build(identifier, "AWS::ECS::Cluster", {}, changes)


def log_group(identifier="logs", **changes):
    return build(identifier, "AWS::Logs::LogGroup", {}, changes)


def role(identifier="role", **changes):
    return build(identifier, "AWS::IAM::Role", {"AssumeRolePolicyDocument": POLICY}, changes)


def vpc(identifier="vpc", **changes):
    return build(identifier, "AWS::EC2::VPC", {"CidrBlock": "10.0.0.0/16"}, changes)


def api(identifier="api", **changes):
    return build(identifier, "AWS::ApiGateway::RestApi", {"Name": "shop"}, changes)


def deployment(identifier="deployment", **changes):
    return build(identifier, "AWS::ApiGateway::Deployment", {"RestApiId": ref("api")}, changes)


def bucket(identifier="bucket", **changes):
    return build(identifier, "AWS::S3::Bucket", {"BucketName": "files"}, changes)


def function(identifier="handler", **changes):
    spec = {"Role": "arn:aws:iam::123456789012:role/app", "Code": {"ZipFile": "def main(): ..."}}
    return build(identifier, "AWS::Lambda::Function", spec, changes)


def database(identifier="database", **changes):
    spec = {
        "Engine": "aurora-postgresql",
        "MasterUsername": "root",
        "MasterUserPassword": "correct-horse-battery",
    }
    return build(identifier, "AWS::RDS::DBCluster", spec, changes)


def model_of(cloud, type_name):
    (model,) = cloud.models(type_name).values()
    return model
