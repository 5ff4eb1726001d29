name: buildwhy
description: Runs a native build, and annotates the source with the cause of a failure and its remedy.

inputs:
  run:
    description: The build, as a bash script.
    default: ""
  explain:
    description: A log to explain, from a step that has already run.
    default: ""
  check:
    description: Binaries, folders or wheels that must load, one a line. Patterns such as `dist/*.whl` are expanded.
    default: ""
  accept:
    description: A file of accepted findings, for `run` and `check`.
    default: ""
  package:
    description: What pip installs, such as `buildwhy==0.1.0` or a wheel. By default the action's own source is built, which needs Rust.
    default: ""

runs:
  using: composite
  steps:
    - shell: bash
      env:
        INPUT_RUN: ${{ inputs.run }}
        INPUT_EXPLAIN: ${{ inputs.explain }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_ACCEPT: ${{ inputs.accept }}
        INPUT_PACKAGE: ${{ inputs.package }}
      run: bash "$GITHUB_ACTION_PATH/.github/action.sh"
