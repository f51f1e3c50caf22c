"""Types that direct calls touch too. moto has the object and its tags, and the rest is stored."""

from cloud.cloudcontrol.handler import Handler, HandlerError
from cloud.wire import AwsError


class Backed(Handler):
    service = None

    def ask(self, operation, **params):
        self.request.cloud.services_used[self.service].add(self.request.region)
        return self.request.ask(f"{self.service}:{operation}", **params)

    def observe(self, identifier):
        """What moto knows of it, as properties. Raises AwsError if it is not there."""
        raise NotImplementedError

    def read(self, identifier):
        try:
            observed = self.observe(identifier)
        except AwsError:
            return None
        return (super().read(identifier) or {}) | observed

    def create(self, model):
        super().create(model)
        try:
            self.make(model)
        except AwsError as error:
            del self.models[self.identifier_of(model)]
            raise HandlerError("InvalidRequest", error.message) from error
        self.retag(self.identifier_of(model), model.get("Tags", []))

    def update(self, identifier, model):
        super().update(identifier, model)
        self.retag(identifier, model.get("Tags", []))

    def delete(self, identifier):
        try:
            self.remove(identifier)
        except AwsError as error:
            raise HandlerError("GeneralServiceException", error.message) from error
        super().delete(identifier)

    def list(self, parents):
        return [it for it in self.models if self.read(it) is not None]

    def retag(self, identifier, tags):
        pass


class Bucket(Backed):
    service = "s3"

    def make(self, model):
        place = {"CreateBucketConfiguration": {"LocationConstraint": self.request.region}}
        self.ask(
            "CreateBucket",
            Bucket=model["BucketName"],
            **({} if self.request.region == "us-east-1" else place),
        )

    def observe(self, identifier):
        self.ask("HeadBucket", Bucket=identifier)
        try:
            tags = self.ask("GetBucketTagging", Bucket=identifier)["TagSet"]
        except AwsError:
            tags = []
        return {"BucketName": identifier, "Arn": f"arn:aws:s3:::{identifier}", "Tags": tags}

    def retag(self, identifier, tags):
        self.ask("DeleteBucketTagging", Bucket=identifier)
        if tags:
            self.ask("PutBucketTagging", Bucket=identifier, Tagging={"TagSet": tags})

    def remove(self, identifier):
        self.ask("DeleteBucket", Bucket=identifier)

    def list(self, parents):
        return [it["Name"] for it in self.ask("ListBuckets")["Buckets"]]


class Queue(Backed):
    service = "sqs"

    def complete(self, desired):
        model = super().complete(desired)
        name = model.setdefault("QueueName", model["QueueUrl"])
        return model | {
            "QueueUrl": f"http://{self.request.cloud.host}/{self.request.account}/{name}"
        }

    def make(self, model):
        fifo = {"Attributes": {"FifoQueue": "true"}} if model.get("FifoQueue") else {}
        self.ask("CreateQueue", QueueName=model["QueueName"], **fifo)

    def observe(self, identifier):
        tags = self.ask("ListQueueTags", QueueUrl=identifier).get("Tags", {})
        name = identifier.rpartition("/")[2]
        return {
            "QueueUrl": identifier,
            "QueueName": name,
            "Arn": f"arn:aws:sqs:{self.request.region}:{self.request.account}:{name}",
            "Tags": [{"Key": key, "Value": value} for key, value in tags.items()],
        }

    def retag(self, identifier, tags):
        if old := [it["Key"] for it in self.observe(identifier)["Tags"]]:
            self.ask("UntagQueue", QueueUrl=identifier, TagKeys=old)
        if tags:
            self.ask("TagQueue", QueueUrl=identifier, Tags={it["Key"]: it["Value"] for it in tags})

    def remove(self, identifier):
        self.ask("DeleteQueue", QueueUrl=identifier)

    def list(self, parents):
        return self.ask("ListQueues").get("QueueUrls", [])


class Repository(Backed):
    service = "ecr"

    def make(self, model):
        self.ask("CreateRepository", repositoryName=model["RepositoryName"])

    def observe(self, identifier):
        (found,) = self.ask("DescribeRepositories", repositoryNames=[identifier])["repositories"]
        return {"RepositoryName": identifier, "RepositoryUri": found["repositoryUri"]}

    def remove(self, identifier):
        self.ask("DeleteRepository", repositoryName=identifier)


class Database(Backed):
    """The product deletes these directly, for the final snapshot."""

    service = "rds"

    def remove(self, identifier):
        raise AssertionError(f"{identifier} would go with no say over its final snapshot")


class DBInstance(Database):
    def make(self, model):
        cluster = model.get("DBClusterIdentifier")
        own = {
            "AllocatedStorage": 20,
            "MasterUsername": "root",
            "MasterUserPassword": "not-a-secret",
        }
        self.ask(
            "CreateDBInstance",
            DBInstanceIdentifier=model["DBInstanceIdentifier"],
            DBInstanceClass="db.t4g.micro",
            Engine="aurora-postgresql" if cluster else "postgres",
            **({"DBClusterIdentifier": cluster} if cluster else own),
        )

    def observe(self, identifier):
        self.ask("DescribeDBInstances", DBInstanceIdentifier=identifier)
        return {}


class DBCluster(Database):
    def make(self, model):
        login = {"MasterUsername": "root", "MasterUserPassword": "not-a-secret"}
        self.ask(
            "CreateDBCluster",
            DBClusterIdentifier=self.identifier_of(model),
            Engine="aurora-postgresql",
            **login,
        )

    def observe(self, identifier):
        self.ask("DescribeDBClusters", DBClusterIdentifier=identifier)
        return {}


class Warehouse(Database):
    service = "redshift"

    def make(self, model):
        login = {"MasterUsername": "root", "MasterUserPassword": "Not-a-secret-1"}
        self.ask(
            "CreateCluster",
            ClusterIdentifier=self.identifier_of(model),
            NodeType="ra3.large",
            **login,
        )

    def observe(self, identifier):
        self.ask("DescribeClusters", ClusterIdentifier=identifier)
        return {}


BACKED = {
    "AWS::DocDB::DBCluster": DBCluster,
    "AWS::ECR::Repository": Repository,
    "AWS::Neptune::DBCluster": DBCluster,
    "AWS::RDS::DBCluster": DBCluster,
    "AWS::RDS::DBInstance": DBInstance,
    "AWS::Redshift::Cluster": Warehouse,
    "AWS::S3::Bucket": Bucket,
    "AWS::SQS::Queue": Queue,
}
