// Checks that the pages behave as a browser's user expects, and can be read.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import {browser, cellCount, count, open, text, work} from './harness.mjs';

const scroll = () => browser.run(() => Math.round(scrollY));
const openCell = () => text('dialog[open] header h2');

async function goingBack() {
  await open('node', '#view=cells');
  const all = await cellCount();
  const names = await browser.texts('.cells .mono');
  await browser.click('.cells button.row', names[120]);
  const place = await scroll();
  assert.ok(place > 2000);
  await browser.press('ArrowRight');
  assert.equal(await openCell(), names[121]);
  await browser.back();
  assert.deepEqual([await openCell(), await scroll()], ['', place]);

  await browser.press('Enter');
  assert.equal(await openCell(), names[120]);
  await browser.press('Escape');
  await browser.until(() => !location.hash.includes('cell='));
  assert.deepEqual([await openCell(), await scroll()], ['', place]);

  await browser.run(() => document.getElementById('search').focus({preventScroll: true}));
  for (const letters of ['re', 'size']) {
    await browser.send('Input.insertText', {text: letters});
    await browser.until((end) => location.hash.endsWith(end), letters);
  }
  assert.notEqual(await cellCount(), all);
  await browser.back();
  assert.deepEqual([await cellCount(), await scroll()], [all, place]);
  assert.equal(await browser.run(() => document.getElementById('search').value), '');

  await open('node', `#view=cells&cell=${names[5]}`);
  await browser.press('ArrowLeft');
  assert.equal(await openCell(), names[4]);
  await open('node', '#view=about&cell=test_abs__onnxruntime_O0');
  await browser.click('[aria-label="Next cell"]');
  assert.equal(await openCell(), 'test_acos__onnxruntime_O0');
  await browser.click('dialog button', 'Close');
  assert.equal(await openCell(), '');

  await open('node', '#cell=<b>nothing');
  assert.equal(await text('#unknown'), 'This run has no cell <b>nothing');
}

async function resizing() {
  await open('node', '#view=operators&cell=test_abs__onnxruntime_O0');
  await browser.setWidth(900);
  await browser.until(() => innerWidth === 900);
  await browser.settle();
  await browser.press('ArrowRight');
  assert.equal(await openCell(), 'test_acos__onnxruntime_O0');
  await browser.setWidth(1366);
}

async function tabbing() {
  await open('node', '#view=cells');
  await browser.run(() => document.querySelector('.cells button.row').focus());
  for (let rows = await count('.cells button.row'); rows > 0; --rows) await browser.press('Tab');
  assert.equal(await browser.run(() => document.activeElement.textContent), 'Next');
  await browser.press('Enter');
  assert.match(await text('.pager .note'), /^201 to 400 of/);
  assert.equal(await browser.run(() => document.activeElement.textContent), 'Next');
}

/** Runs in the page. Returns the texts whose contrast is below what WCAG's level AA asks. */
function faintTexts() {
  const pen = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
  const luminanceOf = (colours) => {
    for (const colour of colours) {
      pen.fillStyle = colour;
      pen.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(
        (byte) => byte <= 10 ? byte / 255 / 12.92 : ((byte / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const faint = new Set();
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const element = walker.currentNode.parentElement;
    if (!walker.currentNode.data.trim() || !element.checkVisibility() ||
        element.closest(':disabled, title'))
      continue;
    const behind = [];
    for (let e = element; e; e = e.parentElement)
      behind.unshift(getComputedStyle(e).backgroundColor);
    if (element.matches('.assay-graph .op'))
      behind.push(getComputedStyle(element.previousSibling).fill);
    const style = getComputedStyle(element);
    const ink = element instanceof SVGElement ? style.fill : style.color;
    const [dark, light] =
        [luminanceOf(behind), luminanceOf([...behind, ink])].sort((a, b) => a - b);
    const ratio = (light + 0.05) / (dark + 0.05);
    if (ratio < (parseFloat(style.fontSize) >= 24 ? 3 : 4.5))
      faint.add(`${element.outerHTML.slice(0, 90)} ${ratio}`);
  }
  return [...faint];
}

/** Runs in the page. Returns the names that are cut off, and the words that break over lines. */
function mangledTexts() {
  const mangled = [...document.querySelectorAll('.heat tbody th')]
                      .filter((e) => e.scrollWidth > e.clientWidth || e.clientWidth < 150)
                      .map((e) => e.textContent);
  for (const cell of document.querySelectorAll('#view .plain :is(td, th)')) {
    if (cell.firstChild?.nodeType !== Node.TEXT_NODE) continue;
    for (const {index, 0: word} of cell.firstChild.data.matchAll(
             /\b[A-Za-z]{2,20}\b(?<=(^| )\w+)(?= |$)/g)) {
      const range = new Range();
      range.setStart(cell.firstChild, index);
      range.setEnd(cell.firstChild, index + word.length);
      if (range.getClientRects().length > 1) mangled.push(word);
    }
  }
  if (document.documentElement.scrollWidth > innerWidth) mangled.push('the page scrolls sideways');
  return mangled;
}

const PAGES = {
  findings: ['triage/report.html', ''],
  campaign: ['fuzzed/report.html', ''],
  pass: ['pass/report.html', ''],
  failures: ['node/report.html', '#view=causes'],
  operators: ['node/report.html', '#view=operators'],
  support: ['node/report.html', '#view=support'],
  cells: ['small/report.html', '#view=cells'],
  about: ['node/report.html', '#view=about'],
  layers: ['layers/report.html', '#cell=deep__buggy_O0'],
  output: ['two/report.html', '#cell=two__buggy_O0'],
  stopped: ['stopped/report.html', ''],
  diff: ['new/diff.html', ''],
};

async function readability() {
  const screenshots = process.argv[3];
  for (const [name, [file, fragment]] of Object.entries(PAGES)) {
    await browser.open(path.join(work, file), fragment);
    for (const width of [680, 1366]) {
      await browser.setWidth(width);
      for (const scheme of ['dark', 'light']) {
        await browser.setScheme(scheme);
        await browser.settle();
        const where = `${name}-${width}-${scheme}`;
        assert.deepEqual(await browser.run(faintTexts), [], where);
        assert.deepEqual(await browser.run(mangledTexts), [], where);
        if (!screenshots) continue;
        const {data} = await browser.send('Page.captureScreenshot');
        fs.writeFileSync(path.join(screenshots, `${where}.png`), data, 'base64');
      }
    }
  }
}

export const CHECKS_OF_USE = [goingBack, resizing, tabbing, readability];
