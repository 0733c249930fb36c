# The GitHub App's manifest. docs/operating.md says why each permission is needed.
name: Sprintwright
description: Turns a labelled Story into a pull request with proof.
public: false

default_events:
  - check_run
  - issue_comment
  - issues
  - pull_request
  - pull_request_review
  - push
  - pull_request_review_comment
  - status
  - check_suite
  - merge_group

default_permissions:
  actions: read
  checks: write
  contents: write
  issues: write
  members: read
  merge_queues: read
  metadata: read
  pull_requests: write
  statuses: read
