#!/usr/bin/env bash
# Prints the revision that the event's change grew from, or nothing if all of the code is to be gated.
set -euo pipefail
cd "$REPO"

fail() { echo "error: $1" >&2 && exit 2; }
commit() { [[ -n $1 ]] && git rev-parse --verify --quiet --end-of-options "$1^{commit}"; }
shares_history() { git merge-base "$(commit "$1")" HEAD > /dev/null 2>&1; }
need_history() {
  [[ $(git rev-parse --is-shallow-repository) == false ]] || fail "the base is not in this shallow clone; check out with fetch-depth: 0"
}

if [[ -n ${PULL_HEAD:-} ]]; then
  # The event's base may be older than the commit that GitHub merged the pull request into.
  if [[ $(commit HEAD^2) == "$PULL_HEAD" ]]; then
    commit HEAD^1
  elif git merge-base --is-ancestor "$PULL_HEAD" HEAD 2> /dev/null; then
    echo "$PULL_BASE"
  else
    need_history
    fail "the checkout does not hold the pull request, so there is no change to gate; run on the event pull_request"
  fi
elif [[ -n ${QUEUE_BASE:-} ]]; then
  echo "$QUEUE_BASE"
elif [[ ${GITHUB_EVENT_NAME:-} == push ]]; then
  # A first push has nothing before it, and what a force push replaced is not fetched.
  if shares_history "${BEFORE:-}"; then
    echo "$BEFORE"
  else
    need_history
    if [[ $GITHUB_REF != "refs/heads/$DEFAULT_BRANCH" ]] && shares_history "refs/remotes/origin/$DEFAULT_BRANCH"; then
      echo "refs/remotes/origin/$DEFAULT_BRANCH"
    fi
  fi
fi
