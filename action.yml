name: Sprintwright
description: Replays a pull request's proof, or proves any pull request with tests written without sight of it

inputs:
  command:
    description: "`verify`, which needs no model, or `prove`, which takes the model's variables from the step's `env`"
    default: verify
  token:
    description: Reads the issue that the pull request closes
    default: ${{ github.token }}

outputs:
  verdict:
    description: "`proved`, `failed` or `none`"
    value: ${{ steps.run.outputs.verdict }}

runs:
  using: composite
  steps:
    - name: Set up the sandbox
      shell: bash
      run: |
        if ! command -v bwrap >/dev/null; then
          sudo apt-get update --quiet
          sudo apt-get install --quiet --yes bubblewrap
        fi
        # Ubuntu 24.04 gives user namespaces only to a program whose AppArmor profile allows them.
        if grep -qs 1 /proc/sys/kernel/apparmor_restrict_unprivileged_userns; then
          sudo apparmor_parser --replace "$GITHUB_ACTION_PATH/deploy/apparmor/sprintwright-bwrap"
        fi
    - name: Install Sprintwright
      shell: bash
      run: node "$GITHUB_ACTION_PATH/scripts/setup.mjs" --package
    - name: Run Sprintwright
      id: run
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: node "$GITHUB_ACTION_PATH/dist/cli/main.js" action "$COMMAND"
