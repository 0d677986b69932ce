#!/usr/bin/env bash
# The action's scan. Its inputs come in the environment, so that no shell reads them as code.
set -euo pipefail

common=(--repo="$REPO" --index-root="$INDEX_ROOT")
[[ -z $CONFIG ]] || common+=(--config="$CONFIG")
list=(pairofcleats risk list "${common[@]}" --no-refresh)

# The event's own revisions are not always a usable base, so a workflow that passes one gets the right one too.
case $SINCE in
  "") ;;
  auto | "${PULL_BASE:-}" | "${BEFORE:-}") SINCE=$(bash "$(dirname "$0")/base.sh") ;;
esac

gate=()
[[ -z $FAIL_ON ]] || gate+=(--fail-on="$FAIL_ON")
[[ -z $SINCE ]] || gate+=(--since="$SINCE")
[[ -z $BASELINE ]] || gate+=(--baseline="$BASELINE")
case $REQUIRE_COMPLETE in
  true) gate+=(--require-complete) ;;
  false | "") ;;
  *) echo "error: require-complete is '$REQUIRE_COMPLETE'; give true or false" >&2 && exit 2 ;;
esac

# The log quotes source, and the runner obeys any line that looks like one of its commands.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$token"
trap 'echo "::$token::"' EXIT

reports=$(mktemp -d "$RUNNER_TEMP/pairofcleats-reports.XXXXXX")
pairofcleats index build "${common[@]}"

# Code scanning closes every alert that an upload lacks, so this report is never narrowed.
"${list[@]}" --format sarif > "$reports/findings.sarif"
echo "sarif-file=$reports/findings.sarif" >> "$GITHUB_OUTPUT"

# The last command gives the same exit code again, with its message.
"${list[@]}" ${gate[@]+"${gate[@]}"} --format md > "$reports/findings.md" 2> /dev/null || true
cat "$reports/findings.md" >> "$GITHUB_STEP_SUMMARY"
echo "markdown-file=$reports/findings.md" >> "$GITHUB_OUTPUT"

"${list[@]}" ${gate[@]+"${gate[@]}"} --quiet
