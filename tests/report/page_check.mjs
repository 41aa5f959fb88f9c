// Uses the pages as a person would: node page_check.mjs BAZEL_BIN [FOLDER_FOR_SCREENSHOTS].
import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import {CHECKS_OF_CONTENTS} from './contents_check.mjs';
import {addModel, assay, assayPasses, browser, call, cellCount, count, faulty, open, search, text, work} from './harness.mjs';
import {CHECKS_OF_USE} from './use_check.mjs';

const MARKUP = '<img src=x onerror=alert(1)><!--<script>&amp;';
const SHELL = '$(touch pwned) `touch pwned` \'';

async function exploring() {
  // The backend negates, and at level 0 misbehaves as the graph's name says.
  const unary = (name, body) => `${name} (float[2,3] x) => (float[2,3] y) { ${body} }`;
  addModel('cases/right', unary('g', 'y = Neg(x)'));
  addModel('cases/wrong', unary('g', 't = Abs(x) y = Exp(t)'));
  addModel('cases/dies', unary('abort', 'y = Neg(x)'));
  addModel('cases/lacks', unary('lack', 'y = Relu(x)'));
  assay('run', 'cases', ...faulty, '--out=small');
  await open('small');
  assert.equal(await text('h1'), '3 of 8 cells failed');
  assert.deepEqual(await browser.texts('.total'), ['3 pass', '2 fail', '1 crash', '2 unsupported']);
  assert.equal(await text('.notice'), 'Not judged: 2 cells (2 unsupported).');
  assert.match(await text('.group summary'), /^failAbs, Exp: wrong values.*2 cells\ncrash/);

  await browser.click('.group .row', 'wrong__faulty_O3');
  assert.equal(await text('dialog[open] header h2'), 'wrong__faulty_O3');
  assert.deepEqual(await browser.texts('.picture .op'), ['Abs', 'Exp']);
  assert.deepEqual(await browser.texts('.picture .type'), Array(3).fill('float32[2,3]'));
  assert.equal(await count('.elements tr'), 1 + 5);
  assert.equal(await count('.histogram'), 2);
  assert.match(await text('.accuracy'), /Worst error.*Bound\s*outputs.* dB/s);
  assert.match(await text('pre.sunk'), /through the host[^]*assay run .*wrong__faulty_O3/);
  await browser.click('[aria-label="Next cell"]');
  assert.match(await text('dialog[open]'), /dies__faulty_O0[^]*giving up now/);
  await open('small', await browser.run(() => location.hash));
  assert.equal(await text('dialog[open] header h2'), 'dies__faulty_O0');
  await browser.click('dialog button', 'Close');

  await browser.click('[data-view=operators]');
  assert.deepEqual(await browser.texts('.heat tbody tr'), ['Neg✕ 1', 'Relumissing']);
  assert.match(await text('.unplaced'), /No operator is accused by 2 failing cells/);
  await browser.click('button.tile', 'Neg on faulty');
  assert.equal(await count('.cells button.row'), 4);
  await browser.click('.total', 'pass');
  assert.equal(await cellCount(), '3');
  await browser.run(() => {
    const select = document.querySelector('select[name="axis.opt"]');
    select.value = '0';
    select.dispatchEvent(new Event('change'));
  });
  assert.deepEqual(await browser.texts('.cells .mono'), ['right__faulty_O0']);
  while (await count('#chips button') > 0) await browser.click('#chips button');
  await search('RELU o3');
  assert.deepEqual(await browser.texts('.cells .mono'), ['lacks__faulty_O3']);
  await browser.click('[data-view=support]');
  assert.deepEqual(await browser.texts('.support tbody tr'), ['float320%', '210%']);
  await search('nothing has this');
  assert.equal(await text('#view'), 'No cell matches.');

  const background = async (scheme) => {
    await browser.setScheme(scheme);
    return browser.run(() => getComputedStyle(document.body).backgroundColor);
  };
  assert.notEqual(await background('dark'), await background('light'));
}

async function hostileText() {
  const value = `</script>${MARKUP}${SHELL}../\x01\xff`;
  const shown = `</script>${MARKUP}${SHELL}../\\x01\\xff`;
  // A second case of the same stem brings the folders, and so '</script>', into the name.
  const stem = `${MARKUP}${SHELL}"\x1b\xff`;
  const graph = `g (float[3] x) => (float[3] "${value}") { "${value}" = Exp(x) }`;
  addModel(`hostile/</script>/${stem}`, graph);
  addModel(`hostile/other../script>/${stem}`, graph);
  assay('run', 'hostile', ...faulty, '--opt=0', '--out=first');
  const read = (file) => fs.readFileSync(path.join(work, file));
  const strict = new TextDecoder('utf-8', {fatal: true});
  const results = (out) => strict.decode(read(`${out}/results.jsonl`))
                               .trim()
                               .split('\n')
                               .map((line) => JSON.parse(line));
  for (const {folder} of results('first')) {
    assert.ok(path.resolve(work, 'first', folder).startsWith(`${work}/first/failures/`));
    fs.appendFileSync(path.join(work, 'first', folder, 'log.txt'), `${value}\0`, 'latin1');
  }
  const out = `merged ${SHELL}<b>`;
  assay('merge', 'first', `--out=${out}`);
  const result = results(out).find(({cell}) => cell.includes('</script>'));
  assert.ok(result.message.includes(shown));
  assert.ok(JSON.parse(strict.decode(read(`${out}/run.json`))).command.includes(`--out=${out}`));

  strict.decode(read(`${out}/report.html`));
  await open(out);
  for (const view of ['operators', 'support', 'about', 'cells']) {
    await browser.click(`[data-view=${view}]`);
  }
  await search('</script><img');
  await browser.click('.cells button.row', result.cell);
  assert.equal(await text('dialog header h2'), result.cell);
  assert.ok((await text('dialog h2 code')).startsWith(`</script>${MARKUP}`));
  assert.ok((await text('dialog pre')).includes(`output '${shown}'`));
  assert.ok((await text('pre.sunk')).includes(`${shown}\\x00`));
  assert.ok((await text('.picture title')).includes(shown));
  assert.equal(await count('img, parsererror, dialog script'), 0);

  const command = (await browser.texts('pre.sunk')).at(-1);
  assert.equal(spawnSync('bash', ['-c', command], {cwd: work}).status, 1);
  assert.deepEqual(results(`${out}/rerun`).map(({cell}) => cell), [result.cell]);
  assert.ok(!fs.existsSync(path.join(work, 'pwned')));

  assay('run', 'hostile', ...faulty, '--opt=0', '--triage', '--out=triaged');
  await open('triaged');
  assert.ok((await text('.finding')).includes(MARKUP));
  assert.equal(await count('img, parsererror, main script'), 0);
  const again = await browser.run(() => document.querySelector('.finding pre.sunk').textContent);
  assert.equal(spawnSync('bash', ['-c', again], {cwd: work}).status, 1);
  const summary = assayPasses('summary', 'triaged');
  assert.ok(summary.includes('<img'));
  assert.doesNotMatch(summary.replace(/(`+).+?\1(?!`)/g, ''), /[<$]/);

  assayPasses('run', 'hostile', '--backends=reference', '--out=right');
  assay('diff', 'right', out);
  await browser.open(path.join(work, out, 'diff.html'));
  assert.ok((await text('.sides')).includes(result.cell));
  assert.equal(await count('img, main script'), 0);
  assert.ok(!fs.existsSync(path.join(work, 'pwned')));

  const names = await browser.run((xml) => {
    const tree = new DOMParser().parseFromString(xml, 'text/xml');
    return [...tree.querySelectorAll('parsererror, testcase')].map((e) => e.getAttribute('name'));
  }, strict.decode(read(`${out}/junit.xml`)));
  assert.deepEqual(names, results(out).map(({cell}) => cell));
}

async function notices() {
  call('tests/report/synthetic_run', ['stopped', '10', '6'], 0);
  await open('stopped');
  assert.equal(await text('h1'), 'Interrupted after 6 cells');
  assert.match(await text('.notice'), /interrupted\. 4 of its 10 cells.*\nSimulated.* npu/);
}

async function missingVerdicts() {
  addModel('open/right', 'g (float[2] x) => (float[2] y) { y = Neg(x) }');
  // The oracle lacks this operator, so nothing can judge the backend's answer.
  fs.writeFileSync(
      path.join(work, 'open/unknown.onnxtxt'),
      '<ir_version: 10, opset_import: ["my": 1]> g (float[2] x) => (float[2] y) { y = my.Op(x) }');
  assay('run', 'open', ...faulty, '--opt=0', '--out=inconclusive');
  await open('inconclusive');
  assert.equal(await text('h1'), '1 of 2 cells could not be judged');
  const [badge, cause] = await browser.run(
      () => ['.badge', '.clip'].map(
          (part) =>
              document.querySelector(`.group summary ${part}`).getBoundingClientRect().toJSON()));
  assert.ok(badge.right <= cause.left);

  addModel('refused/lacks', 'lack (float[2] x) => (float[2] y) { y = Relu(x) }');
  const both = ['--backends=faulty,reference', faulty[1], '--opt=0'];
  call('tools/assay/assay', ['run', 'refused', ...both, '--out=untested'], 2);
  await open('untested');
  assert.equal(await text('h1'), 'Partly untested, with 2 cells');
  assert.match(await text('.notice'), /^Something was not tested:.*faulty/);
}

async function manyCells() {
  call('tests/report/synthetic_run', ['large', '100000', '100000'], 0);
  await browser.send('Performance.enable');
  const cpuTime = async () => {
    const {metrics} = await browser.send('Performance.getMetrics');
    return 1000 * metrics.find(({name}) => name === 'ThreadTime').value;
  };
  const times = [];
  let cpu = 0;
  while (times.length < 3) {
    times.push(Math.round(await open('large')));
    cpu = Math.max(cpu, Math.round(await cpuTime()));
  }
  const megabytes = (fs.statSync(path.join(work, 'large/report.html')).size / 1e6).toFixed(1);
  const load = os.loadavg()[0] / os.cpus().length;
  console.log(
      `100,000 cells in ${megabytes} MB opened in ${times.join(', ')} ms, ` +
      `with ${cpu} ms of CPU time on the page's thread, at a load of ${load.toFixed(1)} a core`);
  // Where other work takes the cores, the clock measures that work.
  assert.ok(Math.min(...times) < 3000 || (load > 1 && cpu < 1500), 'it must open in under 3 s');
  assert.equal(await text('h1'), '5,000 of 100,000 cells failed');

  await browser.click('[data-view=cells]');
  assert.ok(await count('.cells button.row') <= 200);
  await browser.click('.pager button', 'Last');
  assert.equal((await browser.texts('.cells .mono')).at(-1), 'generated_case_9999__npu_O3');
  await search('generated_case_24999__');
  assert.equal(await cellCount(), '4');
}

try {
  const checks = [exploring, hostileText, notices, missingVerdicts, manyCells];
  for (const check of [...checks, ...CHECKS_OF_CONTENTS, ...CHECKS_OF_USE]) {
    await check();
    assert.deepEqual(browser.errors, []);
    console.log(`ok: ${check.name}`);
  }
  assert.ok(browser.requests.length > 0);
  assert.deepEqual(
      browser.requests.filter((url) => !/^(file:.*\/(report|diff)\.html|data:,)$/.test(url)), []);
} finally {
  await browser.stop();
  fs.rmSync(work, {recursive: true, force: true, maxRetries: 10});
}
