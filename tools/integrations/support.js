/** The binary under test, and repos for it to work on. */

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

export const BINARY = path.resolve(
  process.env.PAIROFCLEATS ?? path.join(import.meta.dirname, "../../target/debug/pairofcleats"),
);

/** A file name and a line of source that would do harm in a page that took them for markup. */
export const MARKUP = { file: "shop/<img src=x>.py", text: "</script><b id=injected>" };

const AREAS = ["orders", "billing", "catalog", "accounts", "shipping"];
const USES = [
  { verb: "find", statement: `return connect().execute("SELECT * FROM items WHERE name = '" + name + "'")` },
  { verb: "export", statement: `connect().commit()\n    os.system("export-tool --name " + name)` },
  { verb: "read", statement: `connect().commit()\n    open("/srv/files/" + name).close()` },
];

/**
 * Runs the binary in a repo, and returns its standard output.
 * @param {string} repo
 * @param {string[]} words
 */
export function run(repo, ...words) {
  return execFileSync(BINARY, words, { cwd: repo, encoding: "utf8", maxBuffer: 1 << 30 });
}

/**
 * Writes a Flask app with `count` findings, which is removed after the test. Each sink's function calls `connect`.
 * @param {import("node:test").TestContext} test
 * @param {number} count
 */
export function shop(test, count) {
  /** @type {Record<string, string>} */
  const files = {
    "shop/db.py": 'import sqlite3\n\n\ndef connect():\n    return sqlite3.connect("shop.db")\n',
    "tests/test_db.py": "from shop.orders.store import find_0\n\n\ndef test_find():\n    assert find_0('a')\n",
  };
  for (let number = 0; number < count; number += 1) {
    const [area, { verb, statement }] = [AREAS[number % AREAS.length], USES[number % USES.length]];
    const [store, views] = [`shop/${area}/store.py`, number === 1 ? MARKUP.file : `shop/${area}/views.py`];
    const [name, comment] = [`${verb}_${number}`, number === 1 ? `  # ${MARKUP.text}` : ""];
    files[store] ??= "import os\n\nfrom shop.db import connect\n";
    files[store] += `\n\ndef ${name}(name):\n    ${statement}\n`;
    files[views] ??= `from flask import request\n\nfrom shop.${area} import store\n`;
    files[views] += `\n\ndef on_${name}():\n    name = request.args["name"]${comment}\n    store.${name}(name)\n`;
  }
  const repo = mkdtempSync(path.join(tmpdir(), "pairofcleats-"));
  test.after(() => rmSync(repo, { recursive: true }));
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(repo, file)), { recursive: true });
    writeFileSync(path.join(repo, file), text);
  }
  return repo;
}
