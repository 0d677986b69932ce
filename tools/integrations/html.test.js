/** Clicks through both HTML reports in Chromium. CHROMIUM names the browser, and SCREENSHOTS a folder for pictures. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

import { MARKUP, run, shop } from "./support.js";

/** @typedef {import("playwright-core").Page} Page */

const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", "--disable-sync"] });
after(() => browser.close());

/**
 * Opens a report, and fails the test if the page has an error or asks for anything but itself.
 * @param {import("node:test").TestContext} context
 * @param {string} repo
 * @param {string[]} command
 */
async function open(context, repo, ...command) {
  const file = path.join(repo, "report.html");
  writeFileSync(file, run(repo, ...command, "--format", "html"));
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, offline: true });
  /** @type {string[]} */
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  page.on("request", (request) => request.isNavigationRequest() || problems.push(request.url()));
  context.after(() => assert.deepEqual(problems, []));
  await page.goto(pathToFileURL(file).href);
  return page;
}

/** @type {(page: Page, name: string) => Promise<unknown>} */
async function photograph(page, name) {
  return process.env.SCREENSHOTS && page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}.png`) });
}

/**
 * No two boxes overlap, each holds its text, and the page needs no scrolling.
 * @param {Page} page
 */
async function assertReadable(page) {
  const boxes = await page.locator(".node").evaluateAll((nodes) =>
    nodes.map((node) => [...node.querySelectorAll("rect, text")].map((part) => part.getBoundingClientRect().toJSON())),
  );
  assert.ok(boxes.length > 1 && boxes.length < 60, `${boxes.length} boxes`);
  for (const [index, [box, ...texts]] of boxes.entries()) {
    assert.ok(texts.every((text) => text.right <= box.right && text.height >= 10));
    for (const [other] of boxes.slice(index + 1)) {
      assert.ok(other.left >= box.right || other.right <= box.left || other.top >= box.bottom || other.bottom <= box.top);
    }
  }
  assert.deepEqual(await page.locator("html").evaluate((root) => [root.scrollWidth, root.scrollHeight]), [1280, 800]);
}

/**
 * What any report must do with its list, its graph and its search.
 * @param {Page} page
 * @param {number} count
 */
async function clickThrough(page, count) {
  const [rows, heading] = [page.locator("#list button"), page.locator("#detail h2")];
  const title = (/** @type {number} */ row) => rows.nth(row).locator("strong").textContent();
  assert.equal(await rows.count(), count);
  await assertReadable(page);

  await rows.last().click();
  assert.equal(await heading.textContent(), await title(count - 1));
  await page.keyboard.press("ArrowUp");
  assert.equal(await heading.textContent(), await title(count - 2));
  await assertReadable(page);

  await rows.first().click();
  assert.equal(await page.locator("#next").isVisible(), count > 12);
  if (count > 12) {
    await page.locator("#next").click();
    assert.equal(await heading.textContent(), await title(12));
  }
  const before = await heading.textContent();
  await page.locator(".node:not(.chosen)").last().click();
  assert.notEqual(await heading.textContent(), before);
  assert.equal(await page.locator("[aria-current] strong").textContent(), await heading.textContent());

  await page.locator("#search").fill("nothing has this name");
  assert.equal(await page.locator("#count").textContent(), `0 of ${count} results`);
  await page.locator("#search").fill("");
}

test("a long flow leads with its ends, and unfolds on a click", async (context) => {
  const repo = shop(context, 0);
  const hops = Array.from({ length: 12 }, (_, n) => `def f${n}(x):\n    f${n + 1}(x)\n`).join("");
  const ends = 'def view():\n    f0(request.args["a"])\ndef f12(x):\n    os.system("ping " + x)\n';
  writeFileSync(path.join(repo, "long.py"), `import os\nfrom flask import request\n${hops}${ends}`);
  const page = await open(context, repo, "risk", "list");
  await photograph(page, "folded");
  const leads = await page.locator("#detail .lead").allTextContents();
  assert.deepEqual(leads, ["fromlong.py:28, in view", "fix atlong.py:30, in f12"]);
  const [steps, folds] = [page.locator("#detail [data-step]"), page.locator("#detail .fold button")];
  assert.ok((await steps.count()) < 20);
  while (await folds.count()) await folds.first().click();
  const numbers = await steps.evaluateAll((all) => all.map((step) => Number(step.getAttribute("data-step"))));
  assert.deepEqual(numbers, Array.from({ length: 29 }, (_, n) => n + 1));
});

for (const count of [3, 500]) {
  test(`${count} findings`, async (context) => {
    const page = await open(context, shop(context, count), "risk", "list");
    await photograph(page, `findings-${count}`);
    await clickThrough(page, count);

    await page.getByLabel("category").selectOption("sql-injection");
    assert.equal(await page.locator("#list button").count(), Math.ceil(count / 3));
    assert.match((await page.locator("#detail mark").first().textContent()) ?? "", /^request\.args/);
    assert.match((await page.locator("#detail .focus").last().textContent()) ?? "", /SELECT \* FROM items/);

    await page.getByLabel("category").selectOption("");
    await page.locator("#search").fill("<IMG");
    const detail = (await page.locator("#detail").textContent()) ?? "";
    assert.ok(detail.includes(MARKUP.file) && detail.includes(MARKUP.text), detail);
    assert.equal(await page.locator("img, #injected").count(), 0);
  });

  test(`${count} impacted symbols`, async (context) => {
    const limits = ["--max-impacted", String(count), "--max-paths", "2000", "--edge-types", "call"];
    const page = await open(context, shop(context, Math.ceil(count / 2)), "impact", "connect", ...limits);
    await photograph(page, `impact-${count}`);
    await clickThrough(page, count);

    await page.getByLabel("distance").selectOption("2 hops");
    await page.locator("#list button").first().click();
    await photograph(page, `impact-${count}-filtered`);
    const [first, second] = await page.locator("#detail mark").allTextContents();
    assert.match(first, /connect\(\)/);
    assert.match(second, /^store\.\w+\(name\)/);
    assert.equal(await page.locator("img, #injected").count(), 0);
  });
}

test("no findings", async (context) => {
  const page = await open(context, shop(context, 0), "risk", "list");
  assert.match((await page.locator("h1").textContent()) ?? "", /^No findings/);
  assert.equal(await page.locator("main").isVisible(), false);
});
