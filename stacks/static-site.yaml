apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: staticsite.stackctl.dev
spec:
  schema:
    apiVersion: v1alpha1
    kind: StaticSite
    spec:
      bucketName: 'string | required=true pattern="^[a-z0-9][a-z0-9-]{1,61}[a-z0-9]$" description="Unique in all of AWS"'
      domain:
        name: 'string | required=true pattern="^[a-z0-9.-]*[a-z0-9]$" description="Such as www.example.com"'
        hostedZoneID: 'string | required=true description="The public Route 53 zone that it is in"'
      singlePage: 'boolean | default=false description="Answer with index.html for a path that has no file"'
    status:
      url: "https://${size(certificates) > 0 ? certificates[0].spec.domainName : cdn.status.domainName}"
      bucket: ${bucket.spec.name}
      distributionID: ${cdn.status.id}

  resources:
    - id: access
      template:
        apiVersion: cloudfront.services.k8s.aws/v1alpha1
        kind: OriginAccessControl
        metadata:
          name: ${schema.metadata.name}
        spec:
          originAccessControlConfig:
            name: ${schema.spec.bucketName}
            originAccessControlOriginType: s3
            signingBehavior: always
            signingProtocol: sigv4

    # The policy admits the account's distributions rather than just this one, so that the bucket
    # comes first and goes last: the site never points at a name that a stranger could take.
    - id: bucket
      template:
        apiVersion: s3.services.k8s.aws/v1alpha1
        kind: Bucket
        metadata:
          name: ${schema.metadata.name}
        spec:
          name: ${schema.spec.bucketName}
          publicAccessBlock:
            blockPublicACLs: true
            blockPublicPolicy: true
            ignorePublicACLs: true
            restrictPublicBuckets: true
          versioning:
            status: Enabled
          lifecycle:
            rules:
              - id: expire-old-versions
                status: Enabled
                filter:
                  prefix: ""
                noncurrentVersionExpiration:
                  noncurrentDays: 30
                abortIncompleteMultipartUpload:
                  daysAfterInitiation: 7
          policy: |
            {"Version": "2012-10-17",
             "Statement": [
               {"Effect": "Allow", "Principal": {"Service": "cloudfront.amazonaws.com"},
                "Action": ["s3:GetObject", "s3:ListBucket"],
                "Resource": ["arn:aws:s3:::${schema.spec.bucketName}", "arn:aws:s3:::${schema.spec.bucketName}/*"],
                "Condition": {"ArnLike": {"AWS:SourceArn":
                  "arn:aws:cloudfront::${access.status.ackResourceMetadata.ownerAccountID}:distribution/*"}}},
               {"Effect": "Deny", "Principal": "*", "Action": "s3:*",
                "Resource": ["arn:aws:s3:::${schema.spec.bucketName}", "arn:aws:s3:::${schema.spec.bucketName}/*"],
                "Condition": {"Bool": {"aws:SecureTransport": "false"}}}]}

    # A list of one or none, since includeWhen would leave out the distribution with it.
    - id: certificates
      forEach:
        - domain: "${has(schema.spec.domain) ? [schema.spec.domain.name] : []}"
      template:
        apiVersion: acm.services.k8s.aws/v1alpha1
        kind: Certificate
        metadata:
          name: ${schema.metadata.name}-${domain}
          annotations:
            services.k8s.aws/region: us-east-1 # CloudFront takes certificates from no other region
        spec:
          domainName: ${domain}

    - id: proof
      includeWhen:
        - ${has(schema.spec.domain)}
      template:
        apiVersion: route53.services.k8s.aws/v1alpha1
        kind: RecordSet
        metadata:
          name: ${schema.metadata.name}-proof
        spec:
          hostedZoneID: ${schema.spec.domain.hostedZoneID}
          name: ${certificates[0].status.domainValidations[0].resourceRecord.name}
          recordType: CNAME
          ttl: 300
          resourceRecords:
            - value: ${certificates[0].status.domainValidations[0].resourceRecord.value}

    - id: cdn
      template:
        apiVersion: cloudfront.services.k8s.aws/v1alpha1
        kind: Distribution
        metadata:
          name: ${schema.metadata.name}
        spec:
          distributionConfig:
            enabled: true
            comment: ${schema.metadata.name}
            defaultRootObject: index.html
            httpVersion: http2and3
            isIPV6Enabled: true
            aliases:
              items: ${certificates.map(certificate, certificate.spec.domainName)}
            viewerCertificate:
              cloudFrontDefaultCertificate: ${!has(schema.spec.domain)}
              acmCertificateARN: ${certificates[?0].status.ackResourceMetadata.arn}
              sslSupportMethod: ${schema.spec.?domain.optMap(domain, 'sni-only')}
              minimumProtocolVersion: ${schema.spec.?domain.optMap(domain, 'TLSv1.2_2021')}
            origins:
              items:
                - id: bucket
                  domainName: ${bucket.spec.name}.s3.${bucket.status.ackResourceMetadata.region}.amazonaws.com
                  originAccessControlID: ${access.status.id}
                  s3OriginConfig:
                    originAccessIdentity: ""
            defaultCacheBehavior:
              targetOriginID: bucket
              viewerProtocolPolicy: redirect-to-https
              compress: true
              cachePolicyID: 658327ea-f89d-4fab-a63d-7e88639e58f6 # AWS's CachingOptimized
              responseHeadersPolicyID: 67f7725c-6f97-4210-82d7-5512b31e9d03 # its SecurityHeadersPolicy
            customErrorResponses:
              items: >-
                ${schema.spec.singlePage
                  ? [{'errorCode': 404, 'responseCode': '200', 'responsePagePath': '/index.html'}] : []}

    - id: records
      forEach:
        - family: "${has(schema.spec.domain) ? ['A', 'AAAA'] : []}"
      template:
        apiVersion: route53.services.k8s.aws/v1alpha1
        kind: RecordSet
        metadata:
          name: ${schema.metadata.name}-${family.lowerAscii()}
        spec:
          hostedZoneID: ${schema.spec.domain.hostedZoneID}
          name: ${schema.spec.domain.name}.
          recordType: ${family}
          aliasTarget:
            dnsName: ${cdn.status.domainName}
            hostedZoneID: Z2FDTNDATAQYW2 # the same for every distribution
            evaluateTargetHealth: false
