AWSTemplateFormatVersion: "2010-09-09"
Description: A queue of jobs, and an alarm for those that fail.

Parameters:
  Env:
    Type: String
    Default: test
    AllowedValues: [test, prod]

Conditions:
  IsProd: !Equals [!Ref Env, prod]

Resources:
  Failed:
    Type: AWS::SQS::Queue
  Jobs:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub jobs-${Env}
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt Failed.Arn
        maxReceiveCount: !If [IsProd, 10, 2]
  SomeFailed:
    Type: AWS::CloudWatch::Alarm
    Properties:
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions:
        - Name: QueueName
          Value: !GetAtt Failed.QueueName
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0

Outputs:
  Url:
    Value: !Ref Jobs
