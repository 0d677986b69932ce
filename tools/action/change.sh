#!/usr/bin/env bash
# Reports the change's impact and selects its tests, from the index that the scan built. The inputs are as in scan.sh.
set -euo pipefail

fail() { echo "error: $1" >&2 && exit 2; }
[[ $IMPACT =~ ^(|false|summary|comment)$ ]] || fail "impact is '$IMPACT'; give false, summary or comment"
[[ $SELECT_TESTS =~ ^(|false|true)$ ]] || fail "select-tests is '$SELECT_TESTS'; give true or false"

common=(--repo="$REPO" --index-root="$INDEX_ROOT" --no-refresh)
[[ -z $CONFIG ]] || common+=(--config="$CONFIG")

case $SINCE in
  "" | auto | "${PULL_BASE:-}" | "${BEFORE:-}") SINCE=$(bash "$(dirname "$0")/base.sh") ;;
esac

# The log quotes names from the repo, and the runner obeys any line that looks like one of its commands.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$token"
trap 'echo "::$token::"' EXIT

reports=$(mktemp -d "$RUNNER_TEMP/pairofcleats-change.XXXXXX")

if [[ $IMPACT == summary || $IMPACT == comment ]]; then
  if [[ -n $SINCE ]]; then
    pairofcleats impact "${common[@]}" --since="$SINCE" --format md > "$reports/impact.md"
  else
    printf '## Impact\n\nThis event has no base to compare with.\n' > "$reports/impact.md"
  fi
  { echo && cat "$reports/impact.md"; } >> "$GITHUB_STEP_SUMMARY"
  echo "impact-file=$reports/impact.md" >> "$GITHUB_OUTPUT"
fi

if [[ $SELECT_TESTS == true ]]; then
  # With no base, all of the code is the seed.
  {
    printf 'cd %q || exit 1\n' "$(cd "$REPO" && pwd)"
    pairofcleats suggest-tests "${common[@]}" --script "${SINCE:+--since=}${SINCE:-./}"
  } > "$reports/tests.sh"
  cat "$reports/tests.sh"
  # The output is set last, so that a step which runs the script fails if there is none.
  echo "tests-script=$reports/tests.sh" >> "$GITHUB_OUTPUT"
fi
