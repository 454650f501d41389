# Settings to start from where clusters live for hours and hold nothing of value, and a pipeline waits for each to be
# gone. They turn off the guards that protect a running cluster. docs/recipes.md has the steps.

# The gate, unstick and every deletion start with dryRun=false.
dryRun: true

mode: deployment

settings:
  # Record each cluster as it appears, and act as soon as its teardown ends.
  react: true
  # The gate: a HostedCluster stays until its instances are gone, and its grace period ends with normal teardown.
  finalizer: true
  # Take Karpenter's finalizer off a control plane that waits for instances that are gone.
  unstick: true
  # Every kind, so that the pipeline can delete the VPC next.
  resources: [instances, machines, load-balancers, target-groups, network-interfaces, security-groups, launch-templates]
  # No wait for CloudTrail, no waves, and no hold when many clusters leak in one day.
  cloudtrail: false
  canary: 0
  leakLimit: 'off'
  # With no waves to wait for, the gate can give up sooner.
  finalizerTimeout: 1h
