Transform: AWS::LanguageExtensions
Parameters:
  Env: {Type: String, Default: prod, AllowedPattern: "[a-z]+", NoEcho: true}
  Sizes: {Type: List<Number>, Default: "1, 2", MinValue: 1}
Mappings: {Tiers: {prod: {Size: 1.0}}}
Rules: {Sane: {Assertions: [{Assert: !Contains [[prod], !Ref Env]}]}}
Conditions:
  IsProd: !And [!Equals [!Ref Env, prod], !Not [!Equals [1, 2]]]
Resources:
  Fn::ForEach::Each: [Size, !Ref Sizes, {"Queue&{Size}": {Type: AWS::SQS::Queue, Condition: IsProd}}]
  Read:
    Type: AWS::SQS::QueuePolicy
    DeletionPolicy: Retain
    Properties: {Queues: [!Ref Queue1, !Ref Queue2], PolicyDocument: {a: !Cidr [10.0.0.0/8, 2, 8]}}
  Hello:
    Type: Custom::Hello
    DependsOn: [Read]
    Properties: {ServiceToken: !ImportValue token, Size: !FindInMap [Tiers, prod, Size]}
  Main: {Type: Custom::AWSCDK-EKS-Cluster, Properties: {Config: {tags: {a: b}}, AssumeRoleArn: r}}
Outputs:
  Text:
    Value: !Sub ["${A}-${Hello.Text}-${!B}", {A: !Select [0, !Split [":", !Ref AWS::StackId]]}]
    Export: {Name: !Join ["-", [a, !If [IsProd, !Base64 b, !Ref AWS::NoValue]]]}
