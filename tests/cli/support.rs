//! A repo in a temporary folder, and the binary run on it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

pub struct Project {
    folder: tempfile::TempDir,
}

/// How a command ended.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// A line `# --- path` or `// --- path` starts a file.
    pub fn new(files: &str) -> Self {
        let project = Self { folder: tempfile::tempdir().unwrap() };
        fs::create_dir(project.root()).unwrap();
        for file in format!("\n{files}").replace("\n// --- ", "\n# --- ").split("\n# --- ").skip(1) {
            let (path, text) = file.split_once('\n').unwrap_or((file, ""));
            project.write(path.trim(), format!("{}\n", text.trim_end()));
        }
        project
    }

    /// A copy of a folder under `fixtures`.
    pub fn from_fixture(name: &str) -> Self {
        Self::copy_of(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name))
    }

    /// Leaves out the index.
    pub fn copy_of(folder: &Path) -> Self {
        let project = Self::new("");
        for (path, content) in files_under(folder).into_iter().filter(|(path, _)| !path.contains(".pairofcleats/")) {
            project.write(&path, content);
        }
        project
    }

    pub fn root(&self) -> PathBuf {
        self.outside("repo")
    }

    /// A path beside the repo.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.root().join(file)
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), content).unwrap();
    }

    /// The binary, in the repo's folder. `words` is split at white space.
    pub fn command(&self, words: &str) -> Command {
        self.isolated(env!("CARGO_BIN_EXE_pairofcleats"), words)
    }

    /// A shell script, in which `$0` is the binary.
    pub fn shell(&self, script: &str) -> Command {
        let mut command = self.isolated("sh", "-c");
        command.args([script, env!("CARGO_BIN_EXE_pairofcleats")]);
        command
    }

    /// One of this project's own scripts, with the binary on its `PATH`.
    #[cfg(unix)]
    pub fn script(&self, path: &str) -> Command {
        let binaries = Path::new(env!("CARGO_BIN_EXE_pairofcleats")).parent().unwrap();
        let mut command = self.isolated("bash", "");
        command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(path));
        command.env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
        command
    }

    pub fn run(&self, words: &str) -> Run {
        Run::of(&mut self.command(words))
    }

    /// Adds `--json`, and expects success.
    #[track_caller]
    pub fn json(&self, words: &str) -> Value {
        self.run(&format!("{words} --json")).exits(0).json()
    }

    #[track_caller]
    pub fn git(&self, words: &str) -> String {
        let words = format!("-c user.name=Test -c user.email=test@example.com {words}");
        Run::of(&mut self.isolated("git", &words)).exits(0).stdout
    }

    /// Like [`Self::json`], and checks the result against a schema in `contracts`.
    #[track_caller]
    pub fn report(&self, schema: &str, words: &str) -> Value {
        let report = self.json(words);
        assert_fits(schema, &report);
        report
    }

    /// Replaces text that the file has.
    #[track_caller]
    pub fn edit(&self, file: &str, from: &str, to: &str) {
        let text = fs::read_to_string(self.path(file)).unwrap();
        assert!(text.contains(from), "`{from}` is not in {file}");
        self.write(file, text.replacen(from, to, 1));
    }

    /// Makes the files the first commit of the branch `main`.
    pub fn committed(self) -> Self {
        for words in ["init -q -b main", "add -A", "commit -q -m first"] {
            self.git(words);
        }
        self
    }

    pub fn build_dir(&self) -> PathBuf {
        self.run("index status --path").exits(0).stdout.trim_end().into()
    }

    /// Every file of the current build, by name.
    pub fn artifacts(&self) -> BTreeMap<String, Vec<u8>> {
        files_under(&self.build_dir())
    }

    pub fn rows(&self, artifact: &str) -> Vec<Value> {
        let text = fs::read_to_string(self.build_dir().join(artifact)).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Keeps out the settings of whoever runs the tests, and of a git hook that does.
    fn isolated(&self, program: &str, words: &str) -> Command {
        let mut command = Command::new(program);
        command.args(words.split_whitespace()).current_dir(self.root()).env_clear();
        command.envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "LLVM_PROFILE_FILE"));
        command.env("HOME", self.outside("home")).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Expects `text` on standard error.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "`{text}` is not in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{}", self.stdout))
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

pub fn files_under(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file()).map(|entry| {
        let name = entry.path().strip_prefix(folder).unwrap().to_string_lossy().into_owned();
        (name, fs::read(entry.path()).unwrap())
    });
    files.collect()
}

#[track_caller]
pub fn assert_fits(schema: &str, value: &Value) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("contracts/{schema}.schema.json"));
    let schema: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    jsonschema::validate(&schema, value).unwrap_or_else(|error| panic!("{error} at {}", error.instance_path()));
}

/// The text at a JSON pointer in each item of a list.
#[track_caller]
pub fn each<'a>(list: &'a Value, pointer: &str) -> Vec<&'a str> {
    let text = |item: &'a Value| {
        item.pointer(pointer).and_then(Value::as_str).unwrap_or_else(|| panic!("no {pointer} in {item}"))
    };
    list.as_array().unwrap().iter().map(text).collect()
}

/// Like [`each`], but sorted and without repeats.
#[track_caller]
pub fn set_of<'a>(list: &'a Value, pointer: &str) -> Vec<&'a str> {
    Vec::from_iter(std::collections::BTreeSet::from_iter(each(list, pointer)))
}
