#!/usr/bin/env bash
# Posts the impact report on the pull request, in place of the one that an earlier run posted for the same folder.
set -euo pipefail

MARKER="<!-- pairofcleats impact $(shasum <<< "$REPO" | cut -c1-8) -->"
body=$(mktemp "$RUNNER_TEMP/pairofcleats-comment.XXXXXX")
{ echo "$MARKER" && cat "$REPORT"; } > "$body"

# A workflow's own token belongs to no user.
AUTHOR=$(gh api user --jq .login 2> /dev/null) || AUTHOR='github-actions[bot]'
export MARKER AUTHOR

post() {
  local issues="repos/$GITHUB_REPOSITORY/issues" earlier
  earlier=$(gh api --paginate "$issues/$PULL_NUMBER/comments" \
    --jq '.[] | select(.user.login == env.AUTHOR and (.body | startswith(env.MARKER))) | .id') || return
  if [[ -n $earlier ]]; then
    gh api --silent --method PATCH "$issues/comments/${earlier%%$'\n'*}" --field "body=@$body"
  else
    gh api --silent --method POST "$issues/$PULL_NUMBER/comments" --field "body=@$body"
  fi
}

# A pull request from a fork has a token that cannot write, which is no fault of the change.
post || echo "::warning::The impact is only in the job's summary. A comment needs the permission pull-requests: write, which a fork does not get."
