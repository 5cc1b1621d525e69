# The network. This region has no zones, so control-plane machines get an availability set.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: demo
spec:
  location: westcentralus
  additionalTags:
    environment: demo
  networkSpec:
    subnets:
      - name: control-plane
        role: control-plane
      - name: nodes
        role: node
        securityGroup:
          securityRules:
            - name: ssh-from-the-office
              priority: 100
              protocol: Tcp
              source: 198.51.100.0/24
              destinationPorts: "22"
