//! Small repos that many tests share.

use crate::support::Project;

/// In each language, request data crosses two files on its way to a shell.
pub const FLOWS: &str = r#"
# --- app/views.py
from flask import request
from .shell import run

def ping():
    café = "é"; run(café + request.args["host"])

# --- app/shell.py
import os

def run(host):
    os.system("ping " + host)

// --- web/routes.ts
import express from "express";
import { run } from "./shell.js";

express().get("/ping", (req, res) => {
    const café: string = "é"; run(café + req.query.host);
});

// --- web/shell.js
import { exec } from "node:child_process";

export function run(host) {
    exec("ping " + host);
}
"#;

/// A Python file with one critical finding.
pub const INJECTION: &str = "import os\nfrom flask import request\n\ndef view():\n    os.system(request.args['c'])\n";

/// Calls across files in the other languages, with no flow.
pub const CALLS: &str = r#"
// --- tool/main.go
package main

func main() {
    café := "é"; greet(café)
}

// --- tool/greet.go
package main

func greet(name string) {}

// --- lib/Main.java
class Main {
    void start() {
        String café = "é"; Greeter.greet(café);
    }
}

// --- lib/Greeter.java
class Greeter {
    static void greet(String name) {}
}

// --- zero/src/main.rs
mod greeter;

fn main() {
    let café = "é"; greeter::greet(café);
}

// --- zero/src/greeter.rs
pub fn greet(name: &str) {}
"#;

/// Where the flows of [`FLOWS`] end.
pub const SINKS: [&str; 2] = ["app/shell.py#run", "web/shell.js#run"];

impl Project {
    /// Builds, and gives the `symbolId` of each finding's sink, in order.
    #[track_caller]
    pub fn sinks(&self) -> Vec<String> {
        self.run("index build").exits(0);
        let findings = self.rows("risk_findings.jsonl");
        let mut sinks: Vec<_> =
            findings.iter().map(|row| row["sink"]["symbolId"].as_str().unwrap().to_owned()).collect();
        sinks.sort();
        sinks
    }

    /// Builds, and gives every source file that was seen.
    #[track_caller]
    pub fn indexed_files(&self) -> Vec<String> {
        self.run("index build").exits(0);
        self.rows("file_meta.jsonl").iter().map(|row| row["file"].as_str().unwrap().to_owned()).collect()
    }

    /// Expects the current build to equal, byte for byte, one from nothing in another folder.
    #[track_caller]
    pub fn assert_equals_a_cold_build(&self) {
        let copy = Self::copy_of(&self.root());
        copy.run("index build --threads 1").exits(0);
        let (own, cold) = (self.artifacts(), copy.artifacts());
        let differing: Vec<_> =
            own.keys().chain(cold.keys()).filter(|name| own.get(*name) != cold.get(*name)).collect();
        assert!(differing.is_empty(), "{differing:?} differ from a cold build's");
    }
}
