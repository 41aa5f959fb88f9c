// Checks what the pages say of real runs. The checks of use_check.mjs open these folders again.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import {addModel, assay, assayPasses, bin, browser, buggy, call, cellCount, count, faulty, interrupt, open, search, sources, text, work} from './harness.mjs';

const bug = (name) => path.join(sources, 'tests/cases/bugs', name);
const tiles = (kind) => browser.run(
    (look) => [...document.querySelectorAll(`.heat button.${look}`)].map(
        (e) => e.title.split(' ')[0]),
    kind);

async function findingsOfTriage() {
  const cases = ['pad_maxpool_negative_buried', 'avgpool_ceil_include_pad'].map(bug);
  const flags = ['--backends=onnxruntime', '--opt=0,3'];
  assay('run', ...cases, ...flags, '--out=untriaged');
  await open('untriaged', '#view=operators');
  // The first wrong value that the layer check sees comes long after the wrong fusion.
  assert.deepEqual(await tiles('failing'), ['AveragePool']);

  assay('run', ...cases, ...flags, '--triage', '--out=triage');
  await open('triage');
  assert.equal(await text('#tabs [aria-selected=true]'), 'Findings2');
  assert.equal(await count('.notice'), 0);
  await search('Pad_Fusion');
  assert.equal(
      await text('.group > summary'), 'newonnxruntime in Pad_Fusion: MaxPool & Padfail1 cell');
  assert.match(await text('.finding .facts'), /BlamePad_FusionFirst wrong nodeMaxPool -> 'hit'/);
  assert.deepEqual(await browser.texts('.finding .picture .op'), ['Pad', 'MaxPool']);
  assert.match(await text('.finding pre.sunk'), /assay run .*reduced [^]*import onnxruntime/);
  assert.equal(await cellCount(), '1');
  await open('triage', '#view=operators');
  assert.deepEqual(await tiles('failing'), ['AveragePool', 'MaxPool', 'Pad']);
  assert.match(
      assayPasses('summary', 'triage'), /3 of 4 cells failed[^]*New findings[^]*in Pad_Fusion/);
}

async function findingsOfCampaigns() {
  const fuzz = ['fuzz', '--opt=0', '--nodes=2', '--cases=70', '--ops=CumSum,Round,LeakyRelu,Abs'];
  assay(...fuzz, ...buggy(), '--out=first-night');
  fs.writeFileSync(path.join(work, 'known.toml'), assayPasses('expect', 'first-night'));
  assay(
      ...fuzz, ...buggy(':first=2:last=21'), '--expect=known.toml', '--steer=false',
      '--out=fuzzed');
  await open('fuzzed');
  assert.deepEqual(
      await browser.texts('.group > summary .badge'), ['new', 'known', 'known', 'fixed']);
  await browser.click('.group > summary', 'buggy: Round');
  assert.ok((await browser.texts('.finding .picture .op')).includes('Round'));
  await browser.click('[data-view=operators]');
  assert.deepEqual([await tiles('failing'), await tiles('known')], [['CumSum'], ['Round']]);
  await browser.click('[data-view=causes]');
  await browser.click('.group .row');
  assert.ok((await browser.texts('dialog[open] .picture .op')).includes('CumSum'));

  // No cell passes these filters, but the finding's button still leads to all its cells.
  await open('fuzzed', `${await browser.run(() => location.hash)}&search=nothing&status=pass`);
  const [, promised] = (await text('dialog .finding button')).match(/Show (\d+) cell/);
  await browser.click('dialog .finding button', 'Show');
  assert.equal(await cellCount(), promised);
  assert.equal(await browser.run(() => document.getElementById('search').value), '');
}

async function findingOfAPass() {
  fs.writeFileSync(
      path.join(work, 'tool.py'),
      'def run(model):\n    for node in model.graph.node:\n' +
          '        node.op_type = node.op_type.replace("Abs", "Relu")\n');
  addModel('abs', 'g (float[8] x) => (float[8] y) { y = Abs(x) }');
  assay('run', 'abs.onnxtxt', '--passes=command:python=tool.py.run', '--triage', '--out=pass');
  await open('pass');
  assert.deepEqual(await browser.texts('.graphs h3'), ['Before the pass', 'After the pass']);
  assert.deepEqual(await browser.texts('.graphs .op'), ['Abs', 'Relu']);
}

async function layersOfALargeModel() {
  const NODES = 3000;
  const step = (i) => i === 2000 ?
      `v${i + 1} = LeakyRelu<alpha = 0.5>(v${i})` :
      `v${i + 1} = ${['Add(@, x)', 'Sin(@)', 'Sub(@, x)'][i % 3].replace('@', `v${i}`)}`;
  const nodes = Array.from({length: NODES}, (_, i) => step(i)).join('\n');
  addModel(
      'deep',
      `g (float[32] x) => (float[32] y) { v0 = Identity(x) ${nodes} y = Add(v${NODES}, x) }`);
  const block = path.join(sources, 'examples/models/transformer_block.onnxtxt');
  assay('run', 'deep.onnxtxt', block, ...buggy(':last=1'), '--opt=0', '--out=layers');
  await open('layers', '#cell=deep__buggy_O0');
  assert.equal(await count('.plot circle.wrong'), 1);
  assert.ok(await count('.plot .bound') > 100);
  assert.match(await text('.chosen'), /LeakyRelu → 'v2001'.*the first wrong value/);
  assert.match(await text('.node.wrong[aria-current=true]'), /^LeakyRelu/);
  await browser.click('.node', 'Sin');
  assert.match(await text('.explorer .facts'), /^NodeSin, number 2,001 of 3,002/);
  await browser.click('.explorer input');
  await browser.send('Input.insertText', {text: 'v2999'});
  await browser.press('Enter');
  assert.match(await text('.explorer .facts'), /Givesv2999 float32\[32\]/);
  await browser.click('.plot svg');
  const [, value] = (await text('.chosen')).match(/'(.*)'/);
  assert.notEqual(value, 'v2001');
  assert.ok((await text('.explorer .facts')).includes(`Gives${value} `));

  await open('layers', '#cell=transformer_block__buggy_O0');
  assert.equal(await text('dialog header .badge'), 'pass');
  assert.match(
      await text('dialog'), /Error by layer[^]*would have caught a relative error above \d/);
  assert.equal(await count('dialog :is(.wrong, .bad, .elements)'), 0);
  assert.equal(await count('dialog :is(.explorer, .picture)'), 1);
  const loose = await browser.run(
      () => [...document.querySelectorAll('dialog .stack')]
                .flatMap((e) => [...e.childNodes])
                .filter((node) => node.nodeType === Node.TEXT_NODE)
                .length);
  assert.equal(loose, 0);
}

async function onlyWrongOutputs() {
  addModel(
      'two',
      'g (float[64] x) => (float[64] a, float[64] b) { a = LeakyRelu<alpha = 0.5>(x) b = Exp(x) }');
  assay('run', 'two.onnxtxt', ...buggy(), '--opt=0', '--out=two');
  await open('two', '#cell=two__buggy_O0');
  assert.deepEqual(await browser.texts('dialog h2 code'), ['a']);
  const [, worst] = (await text('dialog pre')).match(/the worst at (\[\d+\])/);
  assert.equal((await browser.texts('.elements td'))[0], worst);
}

async function testsInCpp() {
  assay('run', `${bin}/tests/report/failing_test`, '--out=program');
  await open('program');
  await browser.click('.group .row');
  assert.match(await text('dialog .source'), /failing_test\.cc:\d+$/);
  assert.match(await text('dialog pre.sunk'), /what the test printed/);
}

async function heatMapOfTheNodeSuite() {
  assay(
      'run', 'onnx:node', '--backends=onnxruntime', '--opt=0', '--filter=-test_strnorm*',
      '--out=node');
  await open('node', '#view=operators');
  assert.deepEqual(await tiles('failing'), ['Attention', 'MaxUnpool', 'Resize']);
  assert.ok((await tiles('missing')).includes('Bernoulli'));
  const isInSight = await browser.run(() => {
    scrollTo(0, 900);
    const head = document.querySelector('.heat thead th + th');
    const {x, y, width, height} = head.getBoundingClientRect();
    return scrollY > 600 && document.elementFromPoint(x + width / 2, y + height / 2) === head;
  });
  assert.ok(isInSight);
  assert.match(
      await text('.notice'), /^Not judged: \d+ cells \(\d+ unsupported, \d+ inconclusive\)/);

  await browser.click('[data-view=cells]');
  await search('abs');
  const names = await browser.texts('.cells .mono');
  assert.ok(names.includes('test_abs__onnxruntime_O0'));
  await search('Max');
  const withMax = await browser.texts('.cells .mono');
  assert.ok(withMax.includes('test_max_example__onnxruntime_O0'));
  assert.ok(!withMax.some((name) => /maxpool|argmax/.test(name)));
}

async function topLines() {
  const top = async (out) => {
    await open(out);
    const colour = await browser.run(() => document.querySelector('h1').getAttribute('style'));
    return `${colour} ${await text('h1')} | ${await text('.notice')}`;
  };
  const fuzz = ['fuzz', '--backends=reference', '--nodes=1', '--ops=Add', '--jobs=1'];
  for (const [out, limit] of [['by-count', '--cases=200000'], ['by-time', '--seconds=1000']]) {
    const file = path.join(work, out, 'results.jsonl');
    await interrupt(
        [...fuzz, limit, `--out=${out}`],
        () => fs.existsSync(file) && fs.statSync(file).size > 5000);
    assert.match(await top(out), /open.* Interrupted after \d+ cells \| This run was interrupted/);
    assert.match(assayPasses('summary', out), /⚠️ Assay: Interrupted after/);
  }

  addModel('stops/a', 'hang (float[2] x) => (float[2] y) { y = Neg(x) }');
  addModel('stops/b', 'g (float[2] x) => (float[2] y) { y = Neg(x) }');
  const run = ['run', 'stops', ...faulty, '--opt=0', '--timeout=1', '--in-order'];
  await interrupt(
      [...run, '--triage', '--out=in-triage'], (printed) => printed.includes('triaging'));
  assert.match(await top('in-triage'), /fail.*1 of 2 cells failed \| Triage did not finish/);
  assay(...run, '--fail-fast', '--out=fail-fast');
  assert.match(await top('fail-fast'), /--fail-fast stopped this run. 1 of its 2 cells never ran/);

  for (const shard of [0, 1])
    assayPasses(...fuzz, '--cases=6', `--shard=${shard}/2`, `--out=shard${shard}`);
  assert.match(await top('shard1'), /open.* No failures in 3 cells of one shard \| .*shard 1 of 2/);
  assayPasses('merge', 'shard0', 'shard1', '--out=whole');
  assert.match(await top('whole'), /pass.* No failures in 6 cells \| Merged from 2 shards/);
}

async function twoRuns() {
  addModel('night/breaks', 'g (float[8] x) => (float[8] y) { y = Round(x) }');
  addModel('night/heals', 'g (float[8] x) => (float[8] y) { y = LeakyRelu<alpha = 0.5>(x) }');
  assay('run', 'night', ...buggy(':last=1'), '--opt=0', '--out=old run');
  assay('run', 'night', ...buggy(':first=2'), '--opt=0', '--out=new');
  assay('diff', 'old run', 'new');
  await browser.open(path.join(work, 'new/diff.html'));
  assert.equal(await text('h1'), '1 regression, with 2 cells in common');
  assert.deepEqual((await browser.texts('h2')).slice(2), ['Newly failing: 1', 'Fixed: 1']);
  assert.match(await text('.sides tbody'), /^breaks__buggy_O0pass compile .*fail .*of 8 elements/);
  const [file, fragment] = await browser.run(() => {
    const {pathname, hash} = document.querySelector('.sides a');
    return [decodeURIComponent(pathname), hash];
  });
  await browser.open(file, fragment);
  assert.equal(await text('dialog[open] header :is(.badge, h2)'), 'pass\nbreaks__buggy_O0');

  addModel(
      'product', 'g (float[8,2048] a, float[2048,8] b) => (float[8,8] y) { y = MatMul(a, b) }');
  assayPasses('run', 'product.onnxtxt', '--backends=onnxruntime', '--opt=0', '--out=rounded');
  assayPasses('run', 'product.onnxtxt', '--backends=reference', '--out=exact');
  // A test must not depend on the clock.
  const results = path.join(work, 'exact/results.jsonl');
  fs.writeFileSync(
      results,
      fs.readFileSync(results, 'utf8').replace(/"run_seconds":[^,]*/, '"run_seconds":900'));
  assay('diff', 'rounded', 'exact', '--page=drift/diff.html');
  await browser.open(path.join(work, 'drift/diff.html'));
  assert.deepEqual((await browser.texts('h2')).slice(2), ['Much slower: 1', 'More accurate: 1']);
}

async function smallJunit() {
  call('tests/report/synthetic_run', ['huge', '400000', '400000'], 0);
  const xml = fs.readFileSync(path.join(work, 'huge/junit.xml'), 'utf8');
  assert.ok(xml.length > 25e6 && xml.length < 30e6);
  assert.equal(xml.split('<failure ').length - 1, 20000);
  assert.match(xml.slice(-400), /lacks \d+ cells, of which 0 failed.*<\/testsuites>/s);
  fs.rmSync(path.join(work, 'huge'), {recursive: true});
}

export const CHECKS_OF_CONTENTS = [
  findingsOfTriage, findingsOfCampaigns, findingOfAPass, layersOfALargeModel, onlyWrongOutputs,
  testsInCpp, heatMapOfTheNodeSuite, topLines, twoRuns, smallJunit
];
