name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Put micromamba on root's PATH
        run: sudo install "$HOME/micromamba-bin/micromamba" /usr/local/bin/
      # Ubuntu 24.04 restricts user namespaces, and the sandbox needs them.
      - name: Allow user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # Under root, sandboxed commands run as another user, who may not be able to enter the runner's home folder.
      - name: Copy the checkout out of the home folder
        run: sudo cp -r "$GITHUB_WORKSPACE" /srv/sprintwright
      - name: Lint, check types and test
        run: sudo --set-home bash /srv/sprintwright/.ci/run ${{ github.event_name == 'schedule' && '--all' || '' }}
      # .ci/run has done this for Node 22 and 24.
      - name: Run the unit tests and the demo on Node 20
        run: sudo --set-home bash /srv/sprintwright/.ci/node 20
