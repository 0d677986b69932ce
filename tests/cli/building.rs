//! `index build` and `index status`.

use crate::support::Project;

#[test]
fn a_repo_with_no_supported_source_says_so_and_names_what_it_holds() {
    let project = Project::new("# --- a.rb\n# --- b.rb\n# --- c.php");
    project.run("index build").exits(0).says("no supported source").says("Ruby (2), PHP (1)");
    assert_eq!(project.json("index status")["fresh"], true);
}
