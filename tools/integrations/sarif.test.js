/**
 * Validates SARIF against the 2.1.0 schema. The default is the copy that Microsoft's SARIF package holds;
 * SARIF_SCHEMA names another file, such as the one that OASIS publishes with its errata.
 */

import assert from "node:assert/strict";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import draft4 from "ajv-draft-04";
import formats from "ajv-formats";

import { run, shop } from "./support.js";

const PACKAGED = path.join(import.meta.dirname, "../node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");

const validator = formats.default(new draft4.default({ allErrors: true, strict: false, unicodeRegExp: false }));
const conforms = validator.compile(JSON.parse(readFileSync(process.env.SARIF_SCHEMA ?? PACKAGED, "utf8")));

/**
 * @param {string} repo
 * @param {string[]} flags
 */
function validRun(repo, ...flags) {
  const log = JSON.parse(run(repo, "risk", "list", "--format", "sarif", "--quiet", ...flags));
  const firstRun = log.runs[0];
  assert.ok(conforms(log), validator.errorsText(conforms.errors));
  return firstRun;
}

test("a log with flows, a suppression, a skipped file and a cap is valid", (context) => {
  const repo = shop(context, 6);
  const ignored = "\n\ndef quiet(code):\n    eval(code)  # pairofcleats-ignore: code-injection for admins\n";
  // A cap cuts only a finding's further flows, so this one has two.
  const callers = ["a", "b"].map((key) => `\n\ndef ask_${key}():\n    quiet(request.args['${key}'])\n`);
  appendFileSync(path.join(repo, "shop/orders/views.py"), ignored + callers.join(""));
  writeFileSync(path.join(repo, "shop/données #1.py"), Buffer.alloc(100));
  writeFileSync(path.join(repo, ".pairofcleats.json"), '{"indexing": {"riskInterprocedural": {"maxTotalFlows": 4}}}');
  const { results, invocations } = validRun(repo, "--include-suppressed");
  assert.equal(results.length, 7);
  assert.ok(results[0].codeFlows && results[6].suppressions);
  assert.match(JSON.stringify(invocations), /maxTotalFlows.*donn%C3%A9es%20%231/);
});

test("a log with no findings is valid", (context) => {
  assert.deepEqual(validRun(shop(context, 0)).results, []);
});

test("the schema refuses a broken log", (context) => {
  const broken = validRun(shop(context, 1));
  broken.results[0].level = "critical";
  assert.equal(conforms({ version: "2.1.0", runs: [broken] }), false);
});

test("the largest log can be uploaded", (context) => {
  const text = run(shop(context, 5100), "risk", "list", "--format", "sarif", "--quiet");
  assert.equal(JSON.parse(text).runs[0].results.length, 5000);
  const bytes = gzipSync(text).length;
  context.diagnostic(`${text.length} bytes, ${bytes} gzipped`);
  assert.ok(bytes < 10e6);
});
