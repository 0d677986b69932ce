#!/usr/bin/env bash
# The pre-commit hook: `risk list`, with `--since=auto` replaced by the base of what is being checked.
set -euo pipefail

arguments=()
for argument in "$@"; do
  if [[ $argument != --since=auto ]]; then
    arguments+=("$argument")
  elif [[ -n ${PRE_COMMIT_FROM_REF:-} ]]; then
    arguments+=(--since="$PRE_COMMIT_FROM_REF")
  # git names the index for the hooks of a commit. With nothing to commit, a comparison with HEAD would always pass.
  elif [[ -n ${GIT_INDEX_FILE:-} ]] || ! git diff --cached --quiet; then
    arguments+=(--since=HEAD)
  fi
done
exec pairofcleats risk list ${arguments[@]+"${arguments[@]}"}
