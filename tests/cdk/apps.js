// Synthesizes each app in two editions, as FOLDER/NAME-1 and FOLDER/NAME-2. Usage: apps.js FOLDER
const fs = require("node:fs");
const path = require("node:path");
const cdk = require("aws-cdk-lib");
const flags = require("aws-cdk-lib/recommended-feature-flags.json");
const { KubectlV33Layer } = require("@aws-cdk/lambda-layer-kubectl-v33");

const { aws_ec2: ec2, aws_lambda: lambda, aws_s3: s3, aws_sns: sns, aws_sqs: sqs } = cdk;
const DESTROY = { removalPolicy: cdk.RemovalPolicy.DESTROY };
const out = path.resolve(process.argv[2]);

function folderWith(name, files) {
  const folder = path.join(out, "sources", name);
  for (const [file, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
    fs.writeFileSync(path.join(folder, file), text, { mode: file.endsWith(".sh") ? 0o755 : 0o644 });
  }
  return folder;
}

function network(stack) {
  return new ec2.Vpc(stack, "Vpc", { maxAzs: 2, natGateways: 1 });
}

function twoStacks(stack, edition) {
  const queue = new sqs.Queue(stack, "Jobs");
  const user = new cdk.Stack(stack.node.scope, "User");
  new cdk.aws_ssm.StringParameter(user, "Where", { stringValue: `${queue.queueUrl}#${edition}` });
}

const APPS = {
  api(stack, edition) {
    const table = new cdk.aws_dynamodb.Table(stack, "Notes", {
      partitionKey: { name: "id", type: cdk.aws_dynamodb.AttributeType.NUMBER },
    });
    const files = { "index.py": `EDITION = ${edition}\n`, "bin/run.sh": "true\n" };
    const handler = new lambda.Function(stack, "Handler", {
      runtime: lambda.Runtime.PYTHON_3_13,
      handler: "index.handle",
      code: lambda.Code.fromAsset(folderWith(`api-${edition}`, files)),
      environment: { TABLE: table.tableName },
    });
    table.grantReadWriteData(handler);
    const api = new cdk.aws_apigateway.LambdaRestApi(stack, "Api", { handler, proxy: false });
    api.root.addResource("notes").addMethod(edition === 1 ? "GET" : "POST");
  },

  fargate(stack, edition) {
    const folder = folderWith(`fargate-${edition}`, { Dockerfile: `FROM scratch\n# ${edition}\n` });
    const image = cdk.aws_ecs.ContainerImage.fromAsset(folder, { buildArgs: { MODE: "fast" } });
    const { service } = new cdk.aws_ecs_patterns.ApplicationLoadBalancedFargateService(stack, "Web", {
      vpc: network(stack),
      minHealthyPercent: 100,
      circuitBreaker: { rollback: true },
      taskImageOptions: { image },
    });
    service.autoScaleTaskCount({ maxCapacity: 4 }).scaleOnCpuUtilization("Cpu", {
      targetUtilizationPercent: 60,
    });
  },

  site(stack, edition) {
    const bucket = new s3.Bucket(stack, "Pages", { autoDeleteObjects: true, eventBridgeEnabled: edition === 1, ...DESTROY });
    const uploads = new cdk.aws_s3_notifications.SqsDestination(new sqs.Queue(stack, "Uploads"));
    bucket.addObjectCreatedNotification(uploads, { prefix: `v${edition}/` });
    const origin = cdk.aws_cloudfront_origins.S3BucketOrigin.withOriginAccessControl(bucket);
    new cdk.aws_cloudfront.Distribution(stack, "Site", { defaultBehavior: { origin } });
    const pages = folderWith(`site-${edition}`, { "index.html": `<p>${edition}</p>` });
    new cdk.aws_s3_deployment.BucketDeployment(stack, "Deploy", {
      sources: [cdk.aws_s3_deployment.Source.asset(pages)],
      destinationBucket: bucket,
    });
  },

  aurora(stack, edition) {
    const { aws_rds: rds } = cdk;
    new rds.DatabaseCluster(stack, "Orders", {
      vpc: network(stack),
      engine: rds.DatabaseClusterEngine.auroraPostgres({
        version: rds.AuroraPostgresEngineVersion.VER_16_4,
      }),
      writer: rds.ClusterInstance.serverlessV2("writer"),
      serverlessV2MaxCapacity: 2 * edition,
    });
  },

  events(stack, edition) {
    const { aws_stepfunctions: sfn, aws_events: events, aws_events_targets: targets } = cdk;
    const queue = new sqs.Queue(stack, "Jobs");
    const topic = new sns.Topic(stack, "News");
    topic.addSubscription(new cdk.aws_sns_subscriptions.SqsSubscription(queue));
    const publish = new cdk.aws_stepfunctions_tasks.SnsPublish(stack, "Publish", {
      topic,
      message: sfn.TaskInput.fromText(`edition ${edition}`),
    });
    const machine = new sfn.StateMachine(stack, "Machine", {
      definitionBody: sfn.DefinitionBody.fromChainable(publish),
    });
    new events.Rule(stack, "Hourly", {
      schedule: events.Schedule.rate(cdk.Duration.hours(1)),
      targets: [new targets.SfnStateMachine(machine), new targets.SnsTopic(topic)],
    });
    machine.metricFailed().createAlarm(stack, "Failed", { threshold: 1, evaluationPeriods: 1 });
  },

  outputs: twoStacks,
  exports: twoStacks,

  nested(stack, edition) {
    const topic = new sns.Topic(stack, "News");
    const inner = new cdk.NestedStack(stack, "Inner");
    const queue = new sqs.Queue(inner, "Jobs", { deliveryDelay: cdk.Duration.seconds(edition) });
    new cdk.aws_ssm.StringParameter(inner, "Where", { stringValue: topic.topicArn });
    new cdk.CfnOutput(stack, "Queue", { value: queue.queueUrl });
  },

  eks(stack, edition) {
    const { aws_eks: eks } = cdk;
    const cluster = new eks.Cluster(stack, "Main", {
      version: eks.KubernetesVersion.V1_33,
      kubectlLayer: new KubectlV33Layer(stack, "Kubectl"),
      endpointAccess: edition === 1 ? undefined : eks.EndpointAccess.PRIVATE,
    });
    new cdk.CfnOutput(stack, "Endpoint", { value: cluster.clusterEndpoint });
  },

  "eks-v2"(stack, edition) {
    const { aws_eks_v2: eks } = cdk;
    new eks.Cluster(stack, "Main", {
      version: eks.KubernetesVersion.V1_33,
      endpointAccess: edition === 1 ? undefined : eks.EndpointAccess.PRIVATE,
    });
  },

  regions(stack, edition) {
    new sns.Topic(stack, "News", { displayName: `edition ${edition}` });
    const stage = new cdk.Stage(stack.node.scope, "Europe", { env: { region: "eu-west-1" } });
    new sns.Topic(new cdk.Stack(stage, "Shop"), "News");
    const env = { account: "210987654321", region: "us-east-1" };
    new sns.Topic(new cdk.Stack(stack.node.scope, "Elsewhere", { env }), "News");
  },
};

for (const [name, build] of Object.entries(APPS)) {
  for (const edition of [1, 2]) {
    const strength = name === "exports" ? { "@aws-cdk/core:defaultCrossStackReferences": "strong" } : {};
    const context = { ...flags, ...strength, "aws:cdk:enable-path-metadata": true };
    const app = new cdk.App({ outdir: path.join(out, `${name}-${edition}`), context, analyticsReporting: true });
    build(new cdk.Stack(app, "Shop"), edition);
    app.synth();
  }
}
