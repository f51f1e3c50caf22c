apiVersion: stackctl.dev/v1alpha1
kind: ResourceGraph
metadata:
  name: website
  annotations:
    stackctl.dev/data-loss: refuse
spec:
  params:
    domain: example.com
  resources:
    - id: zone
      template:
        apiVersion: route53.services.k8s.aws/v1alpha1
        kind: HostedZone
        metadata:
          name: website
        spec:
          name: ${params.domain}

    - id: site
      template:
        apiVersion: kro.run/v1alpha1
        kind: StaticSite
        metadata:
          name: website
        spec:
          bucketName: website-${aws.accountID}
          domain:
            name: www.${params.domain}
            hostedZoneID: ${zone.status.id}
  outputs:
    url: ${site.status.url}
    bucket: ${site.status.bucket}
    nameServers: ${zone.status.delegationSet.nameServers}
