apiVersion: v2
name: karpenter-reaper
description: Finds and terminates the EC2 instances that Karpenter leaves behind when a HyperShift HostedCluster is deleted
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: '>=1.27.0-0'
keywords: [hypershift, karpenter, aws, ec2]
annotations:
  licenses: Apache-2.0
