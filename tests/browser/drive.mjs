// Drives an HTML report in headless Chromium: node drive.mjs BROWSER PAGE SCENE
// With SCREENSHOTS set to a folder, it leaves a picture of each scene there.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** The places of a canvas's opaque pixels, as shares of its size. */
function opaqueBox(canvas) {
  const { width, height } = canvas;
  const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
  const box = { left: 1, top: 1, right: 0, bottom: 0 };
  for (let pixel = 0; pixel < width * height; pixel++) {
    if (data[4 * pixel + 3] < 255) continue;
    const [x, y] = [pixel % width, Math.floor(pixel / width)];
    [box.left, box.right] = [Math.min(box.left, x / width), Math.max(box.right, (x + 1) / width)];
    [box.top, box.bottom] = [Math.min(box.top, y / height), Math.max(box.bottom, (y + 1) / height)];
  }
  return box;
}

async function readoutAt(page, x, y) {
  const canvas = page.locator(".errors canvas").first();
  const { width, height } = await canvas.boundingBox();
  await canvas.hover({ position: { x: x * width, y: y * height } });
  return page.locator(".readout").first().textContent();
}

const count = (page, selector) => page.locator(selector).count();

const scenes = {
  async sweep(page) {
    assert.match(await page.textContent(".summary"), /Failed.*4 failed.*6 passed/);
    assert.equal(await count(page, ".failures canvas"), 3);
    assert.equal(await count(page, ".failures .bar"), 8);
    const errors = await page.locator(".errors canvas").evaluate(opaqueBox);
    assert.deepEqual(errors, { left: 0.8, top: 0, right: 1, bottom: 1 });
    assert.equal(await readoutAt(page, 17.5 / 20, 1.5 / 16), "[1, 17]  golden 76.0  actual 0.0  error 76  wrong");
    assert.equal(await readoutAt(page, 0.5 / 20, 0.5 / 16), "[0, 0]  golden 2.0  actual 2.0  error 0  right");

    assert.deepEqual([await count(page, ".square.fail"), await count(page, ".square.pass")], [4, 6]);
    await page.getByTitle("tiles/rows=32,columns=44").click();
    assert.match(await page.textContent("dialog[open]"), /\[0:32, 32:44\]/);
    await page.keyboard.press("Escape");

    assert.equal(await count(page, ".results tbody tr"), 10);
    await page.fill("input", "ROWS=32");
    assert.equal(await count(page, ".results tbody tr"), 4);
    await page.getByRole("button", { name: "pass 6" }).click();
    assert.equal(await count(page, ".results tbody tr"), 2);
  },

  async needle(page) {
    await page.getByRole("button", { name: "[2, :, :]" }).click();
    const { left, top, right, bottom } = await page.locator(".errors canvas").evaluate(opaqueBox);
    assert.ok(right - left > 0.02 && right - left < 0.1);
    const readout = await readoutAt(page, (left + right) / 2, (top + bottom) / 2);
    assert.equal(readout, "[2, 301, 77]  golden 0.5  actual 0.75  error 0.25  wrong (1 in this cell)");
  },

  async text(page) {
    await page.locator(".results tbody tr").first().click();
    for (const selector of ["dialog h3", "dialog .message", "dialog .rerun", ".sweep h3", ".results .name"]) {
      assert.ok((await page.locator(selector).first().textContent()).includes("</script><img src=x"), selector);
    }
    assert.equal(await count(page, "img"), 0);
  },

  async many(page) {
    assert.equal(await count(page, ".square.fail"), 10_000);
    assert.equal(await count(page, ".results tbody tr"), 200);
    await page.fill("input", "columns=9999");
    await page.locator(".results tbody tr").click();
    assert.match(await page.textContent("dialog[open]"), /9999 wrong/);
  },
};

const [executablePath, file, scene] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
try {
  const page = await browser.newPage({ offline: true, viewport: { width: 1200, height: 900 } });
  page.setDefaultTimeout(120_000);
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error.stack));
  page.on("console", (message) => trouble.push(message.text()));
  page.on("request", (request) => request.isNavigationRequest() || trouble.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  assert.deepEqual(trouble, []);
  await scenes[scene](page);
  assert.deepEqual(trouble, []);
  if (process.env.SCREENSHOTS) {
    await page.screenshot({ path: `${process.env.SCREENSHOTS}/${scene}.png`, fullPage: scene !== "many" });
  }
} finally {
  await browser.close();
}
