/** Lists and calls every tool with the official SDK's client, which checks each result against its output schema. */

import assert from "node:assert/strict";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { BINARY, run, shop } from "./support.js";

const CLOCK = ["--now", "2026-02-01"];
const SINK = "shop/orders/store.py:7";

/** @type {Record<string, [Record<string, unknown>, string[]]>} Each tool's arguments, and the command that asks the same. */
const CALLS = {
  impact_analyze: [{ seed: "connect" }, ["impact", "connect"]],
  tests_suggest: [{ seeds: ["connect"] }, ["suggest-tests", "connect"]],
  graph_context: [{ seeds: ["connect"] }, ["graph-context", "connect"]],
  context_pack: [{ seeds: ["find_0"] }, ["context-pack", "find_0"]],
  symbols_search: [{ query: "find" }, ["search", "find"]],
  risk_list: [{ minSeverity: "high" }, ["risk", "list", "--severity", "high"]],
  risk_explain: [{ target: SINK }, ["risk", "explain", SINK]],
  index_status: [{}, ["index", "status"]],
  find: [{ what: "callers", seed: "connect" }, ["find", "callers", "connect"]],
};

/**
 * @param {import("node:test").TestContext} context
 * @param {string} repo
 * @param {string} revision
 * @param {string[]} flags
 */
async function connect(context, repo, revision, ...flags) {
  const mode = revision < "2026-07-28" ? "legacy" : { pin: revision };
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(new StdioClientTransport({ command: BINARY, args: ["mcp", "--repo", repo, ...CLOCK, ...flags] }));
  context.after(() => client.close());
  assert.equal(client.getNegotiatedProtocolVersion(), revision);
  return client;
}

for (const revision of ["2025-11-25", "2026-07-28"]) {
  test(`under ${revision}, every tool answers as its command does`, async (context) => {
    const repo = shop(context, 3);
    const client = await connect(context, repo, revision, "--detail", "full", "--max-result-bytes", "1000000");
    const { tools } = await client.listTools();
    assert.deepEqual(tools.map((tool) => tool.name), [...Object.keys(CALLS), "entry_points"]);
    for (const [name, [values, command]] of Object.entries(CALLS)) {
      assert.equal((await client.callTool({ name, arguments: { misspelt: 1 } })).isError, true, name);
      const result = await client.callTool({ name, arguments: values });
      assert.deepEqual(result.structuredContent, JSON.parse(run(repo, ...command, "--json", ...CLOCK)), name);
    }
  });
}

test("in a large repo, every result is under 40 KB, compact or full", async (context) => {
  const client = await connect(context, shop(context, 500), "2026-07-28");
  await client.listTools();
  for (const [name, [values]] of Object.entries(CALLS)) {
    for (const detail of ["compact", "full"]) {
      const result = await client.callTool({ name, arguments: { ...values, detail } });
      const bytes = Buffer.byteLength(JSON.stringify(result));
      assert.ok(!result.isError && bytes < 40_000, `${name}: ${bytes} bytes`);
    }
  }
});

test("an impact result that was cut to fit is the command's under the limits that it names", async (context) => {
  const repo = shop(context, 50);
  const client = await connect(context, repo, "2026-07-28", "--detail", "full");
  const { structuredContent } = await client.callTool({ name: "impact.analyze", arguments: { seed: "connect" } });
  const { maxImpacted, maxPaths } = /** @type {{ request: Record<string, number> }} */ (structuredContent).request;
  assert.ok(maxImpacted > 10 && maxImpacted < 100, String(maxImpacted));
  const limits = [`--max-impacted=${maxImpacted}`, `--max-paths=${maxPaths}`];
  assert.deepEqual(structuredContent, JSON.parse(run(repo, "impact", "connect", ...limits, "--json", ...CLOCK)));
});
