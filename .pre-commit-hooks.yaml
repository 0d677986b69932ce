# The binary must be on PATH: pre-commit would build it without --locked, and that build can fail.
- id: pairofcleats
  name: pairofcleats
  description: Refuses a commit that opens a flow from untrusted input to a dangerous call.
  language: script
  entry: tools/hook/gate.sh
  args: [--since=auto, --fail-on, high]
  # A flow may span any files, so the whole repo is indexed, once.
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
