apiVersion: stackctl.dev/v1alpha1
kind: ResourceGraph
metadata:
  name: site
  annotations:
    stackctl.dev/data-loss: refuse
spec:
  params:
    domain: www.example.com
  resources:
    - id: assets
      template:
        apiVersion: s3.services.k8s.aws/v1alpha1
        kind: Bucket
        metadata:
          name: assets
          annotations:
            stackctl.dev/deletion-policy: retain
        spec:
          name: site-assets-${aws.accountID}

    - id: certificate
      template:
        apiVersion: acm.services.k8s.aws/v1alpha1
        kind: Certificate
        metadata:
          name: site
          annotations:
            stackctl.dev/region: us-east-1 # CloudFront takes certificates from no other region
        spec:
          domainName: ${params.domain}

    - id: publisher
      template:
        apiVersion: iam.services.k8s.aws/v1alpha1
        kind: Policy
        metadata:
          name: publisher
        spec:
          name: site-publisher
          policyDocument: |
            {"Version": "2012-10-17",
             "Statement": [{"Effect": "Allow", "Action": "s3:PutObject",
                            "Resource": "${assets.status.ackResourceMetadata.arn}/*"}]}

    - id: oac
      template:
        apiVersion: cloudfront.services.k8s.aws/v1alpha1
        kind: OriginAccessControl
        metadata:
          name: site
        spec:
          originAccessControlConfig:
            name: site
            originAccessControlOriginType: s3
            signingBehavior: always
            signingProtocol: sigv4

    - id: cdn
      template:
        apiVersion: cloudfront.services.k8s.aws/v1alpha1
        kind: Distribution
        metadata:
          name: site
          annotations:
            stackctl.dev/deletion-policy: retain
        spec:
          distributionConfig:
            enabled: true
            comment: The site
            defaultRootObject: index.html
            aliases:
              items: ["${params.domain}"]
            viewerCertificate:
              acmCertificateARN: ${certificate.status.ackResourceMetadata.arn}
              sslSupportMethod: sni-only
              minimumProtocolVersion: TLSv1.2_2021
            origins:
              items:
                - id: assets
                  domainName: ${assets.spec.name}.s3.${aws.region}.amazonaws.com
                  originAccessControlID: ${oac.status.id}
                  s3OriginConfig:
                    originAccessIdentity: ""
            defaultCacheBehavior:
              targetOriginID: assets
              viewerProtocolPolicy: redirect-to-https
              cachePolicyID: 658327ea-f89d-4fab-a63d-7e88639e58f6 # AWS's CachingOptimized
  outputs:
    bucket: ${assets.spec.name}
    distribution: ${cdn.status.id}
    accessControl: ${oac.status.id}
