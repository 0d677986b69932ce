//! Reads a command line that is given as words, to find those that a shell or an interpreter runs.

use super::words::Word;
use super::{Code, Spot, UNKNOWN_PART};
use crate::risk::rules::{ProgramOperand, ProgramRule, Rule, Syntax, glob_matches};

/// After a program that the text does not show, these are taken for a shell's.
const SHELL_FLAGS: [&str; 4] = ["-c", "-lc", "/c", "-command"];

/// In a shell's text, these run what follows them, or stand before a command.
const RUNNING_WORDS: [&str; 12] =
    ["eval", "exec", "source", ".", "command", "sudo", "env", "nohup", "xargs", "ssh", "sh", "bash"];
const SHELL_KEYWORDS: [&str; 8] = ["if", "then", "elif", "else", "while", "do", "{", "!"];

/// A word that is run.
struct Run {
    index: usize,
    syntax: Syntax,
    /// It only names a file, so if it stands for a list of words, the later ones are harmless.
    is_name: bool,
}

impl Code<'_> {
    /// The words of a call that are run in the syntax of a sink's category, each with whether it only names a file.
    pub(in crate::risk) fn words_run(&self, rule: &Rule, call: Spot) -> Vec<(Word, bool)> {
        let Some(sink) = rule.sink() else { return Vec::new() };
        let wanted = self.rules.categories[sink.category].syntax;
        // Any function of the repo's may be handed words, and nothing says that the first is a program.
        let starts_with_program = !rule.calls.iter().any(|name| name.text.starts_with('<'));
        let mut found = Vec::new();
        let mut orders = self.words_at(rule, &sink.command_line, call);
        if sink.names_itself {
            // Both readings count: the second word may also stand for a whole list.
            let named = orders.iter().filter(|words| words.len() > 2);
            let unnamed: Vec<_> = named.map(|words| [&words[..1], &words[2..]].concat()).collect();
            orders.extend(unnamed);
        }
        for words in orders {
            let runs = runs_among(&self.rules.programs, &words, starts_with_program);
            let runs = runs.into_iter().filter(|run| Some(run.syntax) == wanted && words[run.index].value.is_some());
            found.extend(runs.map(|run| (words[run.index].clone(), run.is_name)));
        }
        found
    }
}

/// A shell that is followed by its flag counts anywhere, so wrappers such as `docker exec` need no rule.
fn runs_among(programs: &[ProgramRule], words: &[Word], starts_with_program: bool) -> Vec<Run> {
    let (mut runs, mut started) = (Vec::new(), starts_with_program.then_some(0));
    for (index, word) in words.iter().enumerate() {
        let name = word.text.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
        let name = name.trim_end_matches(".exe");
        let is_started = started == Some(index);
        if let Some(program) = programs.iter().find(|it| it.name.iter().any(|glob| glob_matches(glob, name))) {
            started = read_arguments(program, words, index + 1, is_started, &mut runs).or(started);
        } else if is_started && !word.is_constant() {
            let is_flag = |word: &&Word| SHELL_FLAGS.iter().any(|flag| flag.eq_ignore_ascii_case(&word.text));
            let flags = words[index + 1..].iter().take_while(is_flag).count();
            let text = Some(index + 1 + flags).filter(|&text| flags > 0 && text < words.len());
            runs.extend(text.map(|index| Run { index, syntax: Syntax::Shell, is_name: false }));
        }
    }
    runs
}

/// Gives the index of the program that this one starts, if it does.
fn read_arguments(
    program: &ProgramRule,
    words: &[Word],
    first: usize,
    is_started: bool,
    runs: &mut Vec<Run>,
) -> Option<usize> {
    let syntax = program.syntax.unwrap_or(Syntax::Shell);
    let text = |index| Run { index, syntax, is_name: false };
    let (mut indexes, mut skips, mut is_flagged) = (first..words.len(), program.skips, false);
    while let Some(index) = indexes.next() {
        let word = &words[index];
        let option = word.text.split('=').next().unwrap_or_default();
        if !is_flagged && is_among(&program.loads, option) {
            let is_next = option == word.text;
            let named = Some(index + usize::from(is_next)).filter(|&it| it < words.len());
            runs.extend(named.map(|index| Run { index, syntax: Syntax::Shell, is_name: is_next }));
        }
        // A shell's text is its first operand, so options may come between the flag and it.
        let is_shell = syntax == Syntax::Shell && program.operand == Some(ProgramOperand::Script);
        let is_shell_option = is_shell && word.is_constant() && word.text.starts_with(['-', '+']);
        if is_among(&program.flags, option) && !(is_flagged && option.contains(UNKNOWN_PART)) {
            is_flagged = word.is_constant();
            runs.extend((!is_flagged).then(|| text(index)));
        } else if is_flagged && word.text != "--" && !is_shell_option {
            let end = match program.operand {
                Some(ProgramOperand::Joined) => words.len(),
                _ if !is_shell || !runs_parameters(&word.text) => index + 1,
                // What a wrapper is handed after its list, such as a folder, is no word.
                _ if !is_started && word.is_listed && !word.is_constant() => {
                    index + words[index..].iter().take_while(|it| it.is_listed).count()
                }
                _ => words.len(),
            };
            runs.extend((index..end).map(text));
            return None;
        } else if is_among(&program.options, &word.text) {
            indexes.next();
        } else if word.text.starts_with(['-', '+'])
            || (program.operand == Some(ProgramOperand::Program) && word.is_assignment())
        {
            continue;
        } else if skips > 0 && index + 1 < words.len() {
            skips -= 1;
        } else if let Some(operand) = program.operand {
            match operand {
                _ if !is_started => {}
                ProgramOperand::Script if syntax == Syntax::Shell => {
                    // What the text does not show may be the flag.
                    let end = if word.is_unknown { index + 2 } else { index + 1 };
                    runs.extend((index..end.min(words.len())).map(text));
                }
                // After an option that is not known, it may be that option's value.
                ProgramOperand::Script => {
                    runs.extend((index == first).then_some(Run { index, syntax: Syntax::Shell, is_name: true }))
                }
                ProgramOperand::Program | ProgramOperand::Text => runs.push(text(index)),
                ProgramOperand::Joined => runs.extend((index..words.len()).map(text)),
            }
            return (is_started && operand == ProgramOperand::Program).then_some(index);
        }
    }
    None
}

/// Whether a shell's text may run the words that follow it, as `eval "$1"`, `$0` and a command that is not shown may.
fn runs_parameters(text: &str) -> bool {
    let runs = |command: &str| {
        let first = command.split_whitespace().find(|it| !SHELL_KEYWORDS.contains(it) && !it.contains('='));
        let is_computed = |word: &str| word.starts_with('$') || word.starts_with(UNKNOWN_PART);
        first.is_some_and(|it| is_computed(it.trim_start_matches('"')) || RUNNING_WORDS.contains(&it))
    };
    (text.contains('$') || text.contains(UNKNOWN_PART)) && text.split([';', '|', '&', '\n', '(', '`']).any(runs)
}

/// A glob for short options, such as `-*c`, takes no long one.
fn is_among(globs: &[String], option: &str) -> bool {
    globs.iter().any(|glob| glob.starts_with("--") == option.starts_with("--") && glob_matches(glob, option))
}
