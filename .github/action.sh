#!/usr/bin/env bash
# The steps of action.yml. Its inputs come as variables, so none is ever read as shell text but `run`.
set -euo pipefail

home="$RUNNER_TEMP/buildwhy"
if [ ! -d "$home" ]; then
    "$(command -v python3 || command -v python)" -m pip install --quiet --disable-pip-version-check \
        --target "$home" "${INPUT_PACKAGE:-$GITHUB_ACTION_PATH}"
    echo "$home/bin" >>"$GITHUB_PATH"
fi
buildwhy=("$home/bin/buildwhy" --format github)
accept=()
[ -z "$INPUT_ACCEPT" ] || accept=(--accept "$INPUT_ACCEPT")

if [ -n "$INPUT_RUN" ]; then
    "${buildwhy[@]}" run ${accept[@]+"${accept[@]}"} -- bash -eo pipefail -c "$INPUT_RUN"
fi
if [ -n "$INPUT_EXPLAIN" ]; then
    "${buildwhy[@]}" explain --here -- "$INPUT_EXPLAIN"
fi
if [ -n "$INPUT_CHECK" ]; then
    IFS=$'\n'
    # shellcheck disable=SC2086 # Split at line ends, and expanded as patterns.
    "${buildwhy[@]}" check ${accept[@]+"${accept[@]}"} -- $INPUT_CHECK
fi
