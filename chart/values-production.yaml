# What a site must choose where a wrongly terminated worker is an outage. The guards are on without this file.
# docs/install.md has the steps.

# Read a few days of reports first. Then set dryRun=false, team by team with settings.enforce.
dryRun: true

settings:
  # Time for someone to notice that a deletion was a mistake, paid for with hours of a leak's cost.
  # Leave the gate (finalizer) off: it would end this early.
  gracePeriod: 4h
  # Have IAM demand a tag of yours too. Read docs/permissions.md first: changing a live cluster's resourceTags
  # replaces its nodes.
  # requireTag: reaped-by=mgmt-east
