"""Lints the action, the hook, the example workflow and the workflows in docs/ci.md. Needs actionlint and shellcheck."""

import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def action_as_workflow(action: str) -> str:
    """actionlint reads an action's inputs and outputs, but it checks steps only in a workflow."""
    inputs = re.findall(r"^  ([\w-]+):$", action.split("\ninputs:\n")[1].split("\noutputs:\n")[0], re.MULTILINE)
    declared = "".join(f"      {name}: {{ type: string }}\n" for name in inputs)
    steps = textwrap.indent(action.split("\n  steps:\n")[1], "  ")
    return (
        f"on:\n  workflow_call:\n    inputs:\n{declared}jobs:\n  job:\n    runs-on: ubuntu-latest\n    steps:\n{steps}"
    )


def documented_workflows() -> list[str]:
    """They are made to name the action by its path, so that their inputs are checked against it."""
    blocks = re.findall(r"^```yaml\n(.*?)^```", (ROOT / "docs/ci.md").read_text(), re.MULTILINE | re.DOTALL)
    workflows = [re.sub(r"uses: OWNER/pairofcleats@\S+", "uses: ./", block) for block in blocks if "\njobs:" in block]
    if not workflows:
        sys.exit("docs/ci.md has no workflow")
    return workflows


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        (copy / ".git").mkdir()
        shutil.copy(ROOT / "action.yml", copy)
        workflows = shutil.copytree(ROOT / ".github/workflows", copy / ".github/workflows")
        (workflows / "action-steps.yml").write_text(action_as_workflow((ROOT / "action.yml").read_text()))
        for number, workflow in enumerate(documented_workflows(), 1):
            (workflows / f"docs-ci-{number}.yml").write_text(workflow)
        scripts = [str(script) for folder in ("action", "hook") for script in (ROOT / "tools" / folder).glob("*.sh")]
        commands = [["actionlint"], ["shellcheck", *scripts]]
        return max(subprocess.run(command, cwd=copy, check=False).returncode for command in commands)


if __name__ == "__main__":
    sys.exit(main())
