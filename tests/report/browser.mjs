// Drives headless Chromium through its DevTools protocol, over a pipe.
import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {pathToFileURL} from 'node:url';

const PATIENCE_MS = 120_000;

export class Browser {
  /** The address of each request that a page made, and each error that it raised or logged. */
  requests = [];
  errors = [];
  #process;
  #session;
  #waiting = new Map();
  #calls = 0;

  static async start(profile) {
    const browser = new Browser();
    await browser.#start(profile);
    return browser;
  }

  async #start(profile) {
    const flags = [
      '--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-sync',
      '--disable-background-networking', '--disable-component-update', '--disable-dev-shm-usage',
      '--host-resolver-rules=MAP * ~NOTFOUND', '--hide-scrollbars', '--remote-debugging-pipe',
      `--user-data-dir=${profile}`
    ];
    // Chromium's sandbox refuses root.
    if (process.getuid() === 0) flags.push('--no-sandbox');
    this.#process =
        spawn('chromium', flags, {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']});
    let unread = '';
    this.#process.stdio[4].setEncoding('utf8').on('data', (text) => {
      const messages = (unread + text).split('\0');
      unread = messages.pop();
      for (const message of messages) this.#receive(JSON.parse(message));
    });
    const {targetId} = await this.send('Target.createTarget', {url: 'about:blank'});
    this.#session = (await this.send('Target.attachToTarget', {targetId, flatten: true})).sessionId;
    for (const domain of ['Page', 'Network', 'Runtime', 'Log']) await this.send(`${domain}.enable`);
    await this.setWidth(1366);
  }

  setWidth(width) {
    return this.send(
        'Emulation.setDeviceMetricsOverride',
        {width, height: 860, deviceScaleFactor: 1, mobile: false});
  }

  #receive({id, method, params, result, error}) {
    if (method === 'Network.requestWillBeSent') this.requests.push(params.request.url);
    if (method === 'Runtime.exceptionThrown') this.errors.push(params.exceptionDetails.exception);
    if (method === 'Log.entryAdded' && params.entry.level === 'error')
      this.errors.push(params.entry);
    this.#waiting.get(id ?? method)?.(result, error);
  }

  /** For the answer to a call, by its id, or for an event, by its name. */
  #expect(key, what) {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`no answer to ${what}`)), PATIENCE_MS);
      this.#waiting.set(key, (result, error) => {
        clearTimeout(timer);
        this.#waiting.delete(key);
        error ? reject(new Error(`${what}: ${error.message}`)) : resolve(result);
      });
    });
  }

  send(method, params = {}) {
    const id = ++this.#calls;
    this.#process.stdio[3].write(
        `${JSON.stringify({id, method, params, sessionId: this.#session})}\0`);
    return this.#expect(id, method);
  }

  /** Calls the function in the page. */
  async run(action, ...args) {
    const {result, exceptionDetails} = await this.send('Runtime.evaluate', {
      expression: `(${action})(...${JSON.stringify(args)})`,
      awaitPromise: true,
      returnByValue: true,
    });
    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  }

  /** Returns the milliseconds from the start of loading until a frame has been drawn. */
  async open(path, fragment = '') {
    for (const url of ['about:blank', pathToFileURL(path) + fragment]) {
      const loaded = this.#expect('Page.loadEventFired', url);
      await this.send('Page.navigate', {url});
      await loaded;
    }
    return this.settle();
  }

  settle() {
    return this.run(
        () => new Promise(
            (done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())))));
  }

  texts(selector) {
    return this.run((s) => [...document.querySelectorAll(s)].map((e) => e.textContent), selector);
  }

  /** With the mouse, on the first match whose text or title has `text`. */
  async click(selector, text = '') {
    const point = await this.run((s, wanted) => {
      const element = [...document.querySelectorAll(s)].find(
          (e) => e.textContent.includes(wanted) || e.title.includes(wanted));
      if (!element) throw new Error(`no ${s} with '${wanted}'`);
      element.scrollIntoView({block: 'center'});
      const {x, y, width, height} = element.getBoundingClientRect();
      return {x: x + width / 2, y: y + height / 2};
    }, selector, text);
    for (const type of ['mousePressed', 'mouseReleased']) {
      await this.send('Input.dispatchMouseEvent', {type, ...point, button: 'left', clickCount: 1});
    }
    await this.settle();
  }

  async press(key) {
    const codes = {Tab: 9, Enter: 13, Escape: 27, ArrowLeft: 37, ArrowRight: 39};
    for (const type of ['keyDown', 'keyUp']) {
      const text = key === 'Enter' ? '\r' : undefined;
      await this.send(
          'Input.dispatchKeyEvent', {type, key, text, windowsVirtualKeyCode: codes[key]});
    }
  }

  /** Waits until the function returns something true in the page. */
  async until(condition, ...args) {
    for (const start = Date.now(); !await this.run(condition, ...args); await this.settle()) {
      if (Date.now() - start > PATIENCE_MS) throw new Error(`never true: ${condition}`);
    }
  }

  async back() {
    await this.run(() => new Promise((done) => {
                     addEventListener('popstate', () => done(), {once: true});
                     history.back();
                   }));
    await this.settle();
  }

  setScheme(value) {
    return this.send(
        'Emulation.setEmulatedMedia', {features: [{name: 'prefers-color-scheme', value}]});
  }

  async stop() {
    const ended = once(this.#process, 'exit');
    this.#process.kill();
    await ended;
  }
}
