//! Colour, pipes and completions.

use std::process::Stdio;

use crate::samples::FLOWS;
use crate::support::{Project, Run};

const ESCAPE: char = '\x1b';

#[test]
fn colour_is_for_terminals_and_no_color_turns_it_off() {
    let project = Project::new(FLOWS);
    let is_coloured = |variables: &[&str]| {
        let run = Run::of(project.command("risk list").envs(variables.iter().map(|name| (name, "1")))).exits(0);
        run.stdout.contains(ESCAPE)
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[cfg(unix)]
#[test]
fn a_files_name_cannot_drive_the_terminal() {
    let project = Project::new("# --- \x1b[2J/a.py\ndef f(:\n# --- \x1b[2J/pyproject.toml\n[");
    let run = Run::of(project.command("index build").env("CLICOLOR_FORCE", "1")).exits(0);
    for stream in [run.stdout, run.stderr] {
        assert!(stream.contains(r"\u{1b}[2J") && !stream.contains("\x1b[2J"), "{stream:?}");
    }
}

#[test]
fn quiet_leaves_only_the_result() {
    let run = Project::new("").run("index build --quiet").exits(0);
    assert!(run.stderr.is_empty() && run.stdout.starts_with("Built"), "{run:?}");
}

#[test]
fn a_closed_pipe_ends_a_command_quietly_and_keeps_its_exit_code() {
    let project = Project::new(FLOWS);
    let commands = [("index export edges", 0), ("risk list --fail-on low", 1), ("completions bash", 0), ("--help", 0)];
    for (words, exit) in commands {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::of(project.command(words).stdout(writer).stderr(Stdio::piped())).exits(exit);
        assert!(!run.stderr.contains("error") && !run.stderr.contains("panic"), "{}", run.stderr);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_result_that_cannot_be_written_is_a_failure() {
    Run::of(&mut Project::new(FLOWS).shell("\"$0\" risk list > /dev/full")).exits(4).says("cannot write the result");
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_and_flags() {
    let project = Project::new("");
    let script = "source <(\"$1\" completions bash)
        suggest() { COMP_WORDS=(\"$@\"); COMP_CWORD=$(($# - 1)); _pairofcleats \"$1\" \"${@: -1}\" \"${@: -2:1}\"; echo \"${COMPREPLY[@]}\"; }
        suggest pairofcleats ind
        suggest pairofcleats index build --thr";
    project.write("complete.bash", script);
    assert_eq!(Run::of(&mut project.shell("bash complete.bash \"$0\"")).exits(0).stdout, "index\n--threads\n");
}
