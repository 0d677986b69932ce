//! What the configs of test runners and compilers change in `suggest-tests`.

use serde_json::json;

use crate::support::{Project, set_of};

const CASE: &str = "test('it', () => {});";

fn commands(project: &Project) -> Vec<String> {
    let script = project.run("suggest-tests ./ --script").exits(0).stdout;
    script.lines().filter_map(|line| line.strip_suffix(" || failed=1")).map(str::to_owned).collect()
}

/// Three files with a case, and a script that only a config can make a test.
fn package(configs: &str) -> Project {
    let project = Project::new(configs);
    ["src/a.test.js", "src/slow/b.test.js", "e2e/c.spec.js"].iter().for_each(|file| project.write(file, CASE));
    project.write("src/d.check.js", "generateCases();");
    project
}

#[test]
fn a_runner_is_handed_the_files_that_its_config_collects() {
    const ALL: &str = "e2e/c.spec.js src/a.test.js src/slow/b.test.js";
    let jest = [
        ("{ testMatch: ['<rootDir>/src/*.(test|check).js'] }", "src/a.test.js src/d.check.js"),
        ("{ testMatch: ['**/*.test.js', '!**/slow/**'] }", "src/a.test.js"),
        (r"{ rootDir: 'src', testRegex: '\\.(spec|check)\\.js$' }", "src/d.check.js"),
        ("{ roots: ['<rootDir>/src'], testPathIgnorePatterns: ['/slow/'] }", "src/a.test.js"),
        (
            "{ projects: [{ roots: ['e2e'] }, { rootDir: path.join(__dirname, 'src/slow') }] }",
            "e2e/c.spec.js src/slow/b.test.js",
        ),
        ("{ testMatch: require('./globs') }", ALL),
        ("{ testMatch: [...more, '**/a.test.js'] }", ALL),
        ("wrap({ ...base })", ALL),
        ("{ testMatch: ['**/a.test.js'] }; module.exports.testMatch.push(more)", ALL),
        ("{ broken", ALL),
    ];
    for (config, files) in jest {
        let project = package(&format!("// --- jest.config.js\nmodule.exports = {config};"));
        assert_eq!(commands(&project), [format!("npx jest --runTestsByPath {files}")], "{config}");
    }
    let vitest = [
        (
            "{ test: { include: globs, exclude: [...configDefaults.exclude, 'src/slow'] } }",
            "src/a.test.js src/d.check.js",
        ),
        ("() => ({ test: { dir: 'src' } })", "src/a.test.js src/slow/b.test.js"),
        (
            "{ test: { projects: [{ test: { root: './e2e' } }, { test: { include: ['**/b.*'] } }] } }",
            "e2e/c.spec.js src/slow/b.test.js",
        ),
    ];
    for (config, files) in vitest {
        let start = "// --- vitest.config.ts\nconst globs: string[] = ['src/**/*.{test,check}.js'];";
        let project = package(&format!("{start}\nexport default defineConfig({config});"));
        assert_eq!(commands(&project), [format!("npx vitest run {files}")], "{config}");
    }
    let moved = r#"// --- package.json
{"scripts": {"test": "vitest -c config/unit.mjs"}, "devDependencies": {"vitest": "3"}}
// --- config/unit.mjs
export default { test: { include: ["src/a.*"] } };"#;
    assert_eq!(commands(&package(moved)), ["npx vitest run --config=config/unit.mjs src/a.test.js"]);
    let mocha = package("# --- .mocharc.yml\nspec: src/*.check.js\nignore: ['**/slow/**', 'e2e/*']");
    assert_eq!(commands(&mocha), ["npx mocha src/a.test.js src/d.check.js"]);
}

#[test]
fn each_file_goes_to_the_runner_and_the_config_that_collect_it() {
    let project = package(
        r#"// --- package.json
{"jest": {"testMatch": ["**/a.test.js"]}, "scripts": {"slow": "jest --config ./config/slow.json"}}
// --- config/slow.json
{"rootDir": "../src/slow"}
// --- playwright.config.ts
export default defineConfig({ testDir: "./e2e", projects: [{ name: "a" }, { testDir: "src", testMatch: /check/ }] });"#,
    );
    let expected = [
        "npx jest --runTestsByPath src/a.test.js",
        "npx jest --config=config/slow.json --runTestsByPath src/slow/b.test.js",
        "npx playwright test e2e/c.spec.js src/d.check.js",
    ];
    assert_eq!(commands(&project), expected);
}

#[test]
fn a_file_outside_testpaths_is_named_and_runs_only_under_a_rule() {
    let files = "# --- m.py\ndef f(): pass\n# --- tests/test_a.py\ndef test_a(): pass
# --- examples/test_b.py\nimport m\ndef test_b(): m.f()";
    for (name, config) in [
        ("pytest.ini", "[pytest]\ntestpaths =\n    docs\n    tests\naddopts = examples"),
        ("pyproject.toml", "[tool.pytest.ini_options]\ntestpaths = [\n  \"tests\",\n]\nnorecursedirs = [\"examples\"]"),
    ] {
        let project = Project::new(files);
        project.write(name, config);
        assert_eq!(project.report("suggest_tests", "suggest-tests f")["leftOut"], json!(["examples/test_b.py"]));
        let run = project.run("suggest-tests f --args").exits(0).says("no runner's config collects it");
        assert_eq!(run.stdout, "tests/test_a.py\n");
        let rules = json!({"tests": {"rules": [{"changed": "*.csv", "run": ["examples/**"]}]}});
        project.write(".pairofcleats.json", rules.to_string());
        assert_eq!(project.run("suggest-tests f --args").stdout, "examples/test_b.py\n");
    }
    let project = Project::new(files);
    project.write("pytest.ini", "[pytest]\ntestpaths = moved");
    assert_eq!(commands(&project), ["pytest examples/test_b.py tests/test_a.py"]);
}

#[test]
fn a_gradle_task_has_the_name_that_the_settings_give_its_project() {
    let project = Project::new(
        "// --- settings.gradle
include 'core', 'web'
project(':core').projectDir = file('modules/shop-core')
// --- build.gradle
// --- modules/shop-core/build.gradle
// --- modules/shop-core/src/test/java/SumTest.java
class SumTest { @Test void adds() {} }
// --- web/src/test/java/PageTest.java
class PageTest { @Test void shows() {} }",
    );
    assert_eq!(commands(&project), ["gradle :core:test '--tests=*SumTest' :web:test '--tests=*PageTest'"]);
}

#[test]
fn aliases_and_setup_files_are_found_under_any_name() {
    let project = Project::new(
        r#"// --- package.json
{"mocha": {"require": "./boot"}}
// --- tsconfig.json
{"extends": "./settings/strict"}
// --- settings/strict.json
{"extends": "./aliases.json"}
// --- settings/aliases.json
{"compilerOptions": {"paths": {"@lib/*": ["../lib/*"]}}}
// --- boot.js
function boot() {}
boot();
// --- lib/sum.ts
export function sum() {}
// --- a.test.ts
import { sum } from "@lib/sum";
it("adds", () => sum());"#,
    );
    for seed in ["sum", "boot"] {
        assert_eq!(set_of(&project.json(&format!("suggest-tests {seed}"))["tests"], "/file"), ["a.test.ts"]);
    }
    project.edit("settings/aliases.json", "../lib/", "../moved/");
    assert_eq!(project.json("find callers sum")["total"], 0);
}
