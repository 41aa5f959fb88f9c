// What the checks of the pages share: a scratch folder, Assay's programs and a browser.
import assert from 'node:assert/strict';
import {spawn, spawnSync} from 'node:child_process';
import {once} from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import {Browser} from './browser.mjs';

export const bin = process.argv[2];
export const sources = path.resolve(path.dirname(process.argv[1]), '../..');
export const work = fs.mkdtempSync(path.join(os.tmpdir(), 'assay-page-'));
export const browser = await Browser.start(path.join(work, 'profile'));

/** Returns what the program printed. */
export function call(program, args, status) {
  const end = spawnSync(path.join(bin, program), args, {cwd: work, encoding: 'utf8'});
  assert.equal(end.status, status, `${args.join(' ')}\n${end.stdout}${end.stderr}`);
  return end.stdout;
}

export const assay = (...args) => call('tools/assay/assay', args, 1);
export const assayPasses = (...args) => call('tools/assay/assay', args, 0);

/** Presses Ctrl-C as soon as `isReady` says so of what Assay has printed. */
export async function interrupt(args, isReady) {
  const child = spawn(path.join(bin, 'tools/assay/assay'), args, {cwd: work});
  const ended = once(child, 'close');
  let printed = '';
  child.stdout.on('data', (bytes) => printed += bytes);
  while (!isReady(printed)) {
    assert.equal(child.exitCode ?? child.signalCode, null, printed);
    await new Promise((done) => setTimeout(done, 20));
  }
  child.kill('SIGINT');
  await ended;
}

export const faulty = ['--backends=faulty', `--plugins=${bin}/tests/cli/faulty.so`];
export const buggy =
    (options = '') => [`--backends=buggy${options}`, `--plugins=${bin}/tests/triage/many_bugs.so`];
export const open = (out, fragment) => browser.open(path.join(work, out, 'report.html'), fragment);
export const text = async (selector) => (await browser.texts(selector)).join('\n');
export const count = async (selector) => (await browser.texts(selector)).length;
export const cellCount = () => text('[data-view=cells] small');

/** Characters up to 0xff in the arguments stand for bytes. */
export function addModel(file, graph) {
  const name = path.join(work, `${file}.onnxtxt`);
  fs.mkdirSync(path.dirname(name), {recursive: true});
  fs.writeFileSync(
      Buffer.from(name, 'latin1'), `<ir_version: 10, opset_import: ["": 21]> ${graph}`, 'latin1');
}

export async function search(words) {
  await browser.click('#search');
  await browser.run(() => document.activeElement.select());
  await browser.send('Input.insertText', {text: words});
  await browser.until(
      (wanted) => new URLSearchParams(location.hash.slice(1)).get('search') === wanted, words);
}
