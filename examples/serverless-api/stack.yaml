apiVersion: stackctl.dev/v1alpha1
kind: ResourceGraph
metadata:
  name: notes
  annotations:
    stackctl.dev/data-loss: refuse
spec:
  resources:
    - id: table
      template:
        apiVersion: dynamodb.aws.stackctl.dev/v1alpha1
        kind: Table
        metadata:
          name: notes-table
        spec:
          BillingMode: PAY_PER_REQUEST
          AttributeDefinitions:
            - {AttributeName: id, AttributeType: S}
          KeySchema:
            - {AttributeName: id, KeyType: HASH}

    - id: role
      template:
        apiVersion: iam.aws.stackctl.dev/v1alpha1
        kind: Role
        metadata:
          name: notes-role
        spec:
          AssumeRolePolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Principal: {Service: lambda.amazonaws.com}
                Action: sts:AssumeRole
          ManagedPolicyArns:
            - arn:${aws.partition}:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole
          Policies:
            - PolicyName: notes
              PolicyDocument:
                Version: "2012-10-17"
                Statement:
                  - Effect: Allow
                    Action: [dynamodb:GetItem, dynamodb:PutItem]
                    Resource: ${table.status.Arn}

    - id: handler
      template:
        apiVersion: lambda.aws.stackctl.dev/v1alpha1
        kind: Function
        metadata:
          name: notes-handler
        spec:
          Runtime: python3.13
          Handler: index.handle
          Role: ${role.status.Arn}
          Environment:
            Variables:
              TABLE: ${table.status.ref}
          Code:
            ZipFile: |
              import os, boto3
              table = boto3.resource("dynamodb").Table(os.environ["TABLE"])
              def handle(event, context):
                  key = {"id": event["rawPath"]}
                  if "body" in event:
                      table.put_item(Item=key | {"text": event["body"]})
                  return table.get_item(Key=key).get("Item", key)

    - id: api
      template:
        apiVersion: apigatewayv2.aws.stackctl.dev/v1alpha1
        kind: Api
        metadata:
          name: notes-api
        spec:
          Name: notes
          ProtocolType: HTTP

    - id: integration
      template:
        apiVersion: apigatewayv2.aws.stackctl.dev/v1alpha1
        kind: Integration
        metadata:
          name: notes-integration
        spec:
          ApiId: ${api.status.ref}
          IntegrationType: AWS_PROXY
          IntegrationUri: ${handler.status.Arn}
          PayloadFormatVersion: "2.0"

    - id: route
      template:
        apiVersion: apigatewayv2.aws.stackctl.dev/v1alpha1
        kind: Route
        metadata:
          name: notes-route
        spec:
          ApiId: ${api.status.ref}
          RouteKey: ANY /{note}
          Target: integrations/${integration.status.ref}

    - id: stage
      template:
        apiVersion: apigatewayv2.aws.stackctl.dev/v1alpha1
        kind: Stage
        metadata:
          name: notes-stage
        spec:
          ApiId: ${api.status.ref}
          StageName: $default
          AutoDeploy: true

    - id: permission
      template:
        apiVersion: lambda.aws.stackctl.dev/v1alpha1
        kind: Permission
        metadata:
          name: notes-permission
        spec:
          FunctionName: ${handler.status.ref}
          Action: lambda:InvokeFunction
          Principal: apigateway.amazonaws.com
          SourceArn: arn:${aws.partition}:execute-api:${aws.region}:${aws.accountID}:${api.status.ref}/*
  outputs:
    url: ${api.status.ApiEndpoint}
