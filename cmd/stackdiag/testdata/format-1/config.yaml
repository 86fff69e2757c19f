# The config of `stackdiag serve` and `stackdiag scan`. Every key is optional; docs/configuration.md has the details.
# Check it with: stackdiag serve --config.file config.yaml --config.check

# How often each account and region is listed. The default is 2m, and the least is 1s.
poll_interval: 2m

# What a target takes when it does not say otherwise.
defaults:
  regions: [eu-west-1]
  role_name: stackdiag    # for targets with an account_id and no profile or role_arn
  external_id: example    # for targets that assume a role

# With no targets, stackdiag watches the account of the ambient credentials.
targets:
  - name: prod                        # the aws_account label; by default the account's number
    account_id: "111122223333"
    regions: [eu-west-1, us-east-1]
    labels: {team: platform}          # added to the target's series, for routing
  - name: data
    account_id: "012345678901"
    role_name: audit/stackdiag        # a role's name may start with its path
    external_id: another-example
  - role_arn: arn:aws:iam::444455556666:role/stackdiag
  - name: sandbox
    profile: sandbox                  # from ~/.aws/config

stacks:
  # An entry picks the stacks that fit all its keys, and a list those that any entry picks. * stands for any text.
  # With no include, every stack is watched.
  include:
    - name: "eksctl-*"
    - {account: prod, region: "eu-*", tags: {Owner: "*"}}
  exclude:
    - tags: {ephemeral: "true"}
    - {account: sandbox, region: eu-west-1, name: "eksctl-ci-*"}

  # Stack tags that become labels of the problem series, as tag: label.
  tag_labels: {Owner: owner}

  # A silenced problem stays on the pages, but has no series and so no alert.
  silences:
    - name: legacy-vpc
      until: 2027-03-01               # midnight UTC at the start of that day; without it, for ever
      reason: being migrated
    - {account: "111122223333", region: us-east-1, tags: {Stage: retired}}

  # How long an operation may spend on a resource type that has no threshold of its own.
  overdue_after: 1h

# Healthy stacks to check for what would block their delete. `include: []` turns this off.
preflight:
  include:
    - name: "eksctl-*-nodegroup-*"
    - {account: prod, region: eu-west-1, tags: {Preflight: "true"}}
  interval: 1h

# Calls a second to each service, per account and region, after a burst. Services not listed here get 5.
rate_limit: {cloudformation: 2, cloudtrail: 2, ec2: 10}

# Never called. They show as gaps that do not alert.
disabled_actions: [cloudformation:GetTemplate]

# Where an alert's runbook link leads. By default, to the daemon's own pages.
runbook_url: https://wiki.example/stackdiag/{code}
