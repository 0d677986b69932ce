name: pairofcleats
description: Finds flows from untrusted input to dangerous calls, writes a job summary and uploads SARIF. It can also post the impact of a change and select its tests.
branding:
  icon: git-merge
  color: blue

inputs:
  fail-on:
    description: Fail on a finding at least this severe (low, medium, high or critical). Empty, no finding fails the job.
    default: high
  since:
    description: Gate only on what is new since this revision. `auto` takes the base of the pull request or push. Needs fetch-depth 0.
    default: ""
  baseline:
    description: Gate only on findings that this earlier JSON or SARIF report does not have.
    default: ""
  require-complete:
    description: Whether a test, vendored, minified or unchanged file that was not fully read fails the job too.
    default: "false"
  repo:
    description: The folder to index.
    default: .
  config:
    description: A config file to use instead of the folder's .pairofcleats.json.
    default: ""
  upload-sarif:
    description: Whether to upload the findings to code scanning. Needs the permissions security-events write and, in a private repo, actions read.
    default: "true"
  impact:
    description: Where to report what the change reaches. `summary` is the job's summary, and `comment` also the pull request, which needs the permission pull-requests write. Needs fetch-depth 0.
    default: "false"
  select-tests:
    description: Whether to write a script that runs the tests which the change may affect. Needs fetch-depth 0.
    default: "false"
  github-token:
    description: The token that posts the comment.
    default: ${{ github.token }}

outputs:
  sarif-file:
    description: The path of the SARIF report, which has every finding.
    value: ${{ steps.scan.outputs.sarif-file }}
  markdown-file:
    description: The path of the Markdown report, which has those that the gate looked at and fits a comment.
    value: ${{ steps.scan.outputs.markdown-file }}
  impact-file:
    description: With `impact`, the path of that report in Markdown.
    value: ${{ steps.change.outputs.impact-file }}
  tests-script:
    description: With `select-tests`, the path of the script, for bash. It fails if a test does.
    value: ${{ steps.change.outputs.tests-script }}

runs:
  using: composite
  steps:
    # hashFiles sees only the workspace, and the action's own files lie outside it.
    - name: Identify this version
      id: keys
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        SCANNED: ${{ inputs.repo }} ${{ inputs.config }}
      run: |
        sources=$(find Cargo.lock Cargo.toml build.rs src -type f -exec shasum {} + | sort | shasum | cut -c1-16)
        scanned=$(shasum <<< "$SCANNED" | cut -c1-8)
        {
          echo "binary=pairofcleats-binary-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-$sources"
          echo "index=pairofcleats-index-$sources-$scanned-"
          echo "index-root=$RUNNER_TEMP/pairofcleats/index-$scanned"
        } >> "$GITHUB_OUTPUT"

    - name: Restore the binary
      id: binary
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/pairofcleats/bin
        key: ${{ steps.keys.outputs.binary }}

    - name: Build the binary
      if: steps.binary.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        toolchain=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        rustup toolchain install "$toolchain" --profile minimal --no-self-update
        cargo "+$toolchain" install --locked --path . --root "$RUNNER_TEMP/pairofcleats" --target-dir "$RUNNER_TEMP/pairofcleats/target"

    - name: Save the binary
      if: steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/pairofcleats/bin
        key: ${{ steps.keys.outputs.binary }}

    # A cache cannot be changed, so each commit has its own, and starts from the newest.
    - name: Restore the index
      id: index
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.keys.outputs.index-root }}
        key: ${{ steps.keys.outputs.index }}${{ github.sha }}
        restore-keys: ${{ steps.keys.outputs.index }}

    - name: Scan
      id: scan
      shell: bash
      env:
        INDEX_ROOT: ${{ steps.keys.outputs.index-root }}
        FAIL_ON: ${{ inputs.fail-on }}
        SINCE: ${{ inputs.since }}
        BASELINE: ${{ inputs.baseline }}
        REQUIRE_COMPLETE: ${{ inputs.require-complete }}
        REPO: ${{ inputs.repo }}
        CONFIG: ${{ inputs.config }}
        PULL_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        BEFORE: ${{ github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        echo "$RUNNER_TEMP/pairofcleats/bin" >> "$GITHUB_PATH"
        PATH="$RUNNER_TEMP/pairofcleats/bin:$PATH" bash "$GITHUB_ACTION_PATH/tools/action/scan.sh"

    # All that follows must also run when the gate has failed.
    - name: Follow the change
      id: change
      if: ${{ !cancelled() && steps.scan.outputs.sarif-file != '' && (inputs.impact != 'false' || inputs.select-tests != 'false') }}
      shell: bash
      env:
        INDEX_ROOT: ${{ steps.keys.outputs.index-root }}
        IMPACT: ${{ inputs.impact }}
        SELECT_TESTS: ${{ inputs.select-tests }}
        SINCE: ${{ inputs.since }}
        REPO: ${{ inputs.repo }}
        CONFIG: ${{ inputs.config }}
        PULL_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        BEFORE: ${{ github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: PATH="$RUNNER_TEMP/pairofcleats/bin:$PATH" bash "$GITHUB_ACTION_PATH/tools/action/change.sh"

    - name: Comment on the pull request
      if: ${{ !cancelled() && inputs.impact == 'comment' && steps.change.outputs.impact-file != '' && github.event.pull_request.number }}
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.github-token }}
        PULL_NUMBER: ${{ github.event.pull_request.number }}
        REPORT: ${{ steps.change.outputs.impact-file }}
        REPO: ${{ inputs.repo }}
      run: bash "$GITHUB_ACTION_PATH/tools/action/comment.sh"

    - name: Save the index
      if: always() && steps.scan.outputs.sarif-file != '' && steps.index.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.keys.outputs.index-root }}
        key: ${{ steps.keys.outputs.index }}${{ github.sha }}

    - name: Upload SARIF
      if: always() && steps.scan.outputs.sarif-file != '' && inputs.upload-sarif == 'true'
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.scan.outputs.sarif-file }}
        category: pairofcleats:${{ inputs.repo }}
