apiVersion: stackctl.dev/v1alpha1
kind: ResourceGraph
metadata:
  name: ledger
  annotations:
    stackctl.dev/data-loss: refuse
spec:
  params:
    backupDays: 7
  resources:
    - id: files
      template:
        apiVersion: s3.services.k8s.aws/v1alpha1
        kind: Bucket
        metadata:
          name: files
          annotations:
            stackctl.dev/deletion-policy: retain
        spec:
          name: ledger-files-${aws.accountID}

    - id: database
      template:
        apiVersion: rds.services.k8s.aws/v1alpha1
        kind: DBInstance
        metadata:
          name: ledger
        spec:
          dbInstanceIdentifier: ledger
          engine: postgres
          engineVersion: "16"
          dbInstanceClass: db.t4g.micro
          allocatedStorage: 20
          backupRetentionPeriod: ${params.backupDays}
          masterUsername: ledger
          manageMasterUserPassword: true
          publiclyAccessible: false
  outputs:
    bucket: ${files.status.ackResourceMetadata.arn}
    databaseHost: ${database.status.endpoint.address}
