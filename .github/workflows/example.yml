# Runs the action on the example app. In another repo, name the action as docs/ci.md does.
name: Example scan

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  scan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - id: scan
        uses: ./
        with:
          repo: fixtures/example-app
          since: auto
          # The app's findings are there on purpose.
          fail-on: ""
          upload-sarif: "false"
      - name: Expect findings
        env:
          SARIF: ${{ steps.scan.outputs.sarif-file }}
        run: jq --exit-status '.runs[0].results | length > 0' "$SARIF"
