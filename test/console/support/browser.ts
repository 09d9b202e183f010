// Each test file gets its own server and Chromium. A page that throws, breaks the policy or calls another host fails its test.
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { afterAll, expect, inject, onTestFinished } from 'vitest';
import { Client } from '../../support/client.ts';
import { startServer } from '../../support/server.ts';
import { launchChromium } from './chromium.ts';

export * from '../../support/build.ts';
export * from '../../support/mock.ts';

const persist = await mkdtemp(join(inject('folder'), 'state-'));
const server = await startServer({ script: inject('script'), assets: inject('assets'), persist });
const browser = await launchChromium();
afterAll(() => Promise.all([browser.close(), server.stop()]));

export const api = new Client(server.origin);
export const LAPTOP = { width: 1366, height: 800 };
export const TABLET = { width: 820, height: 1100 };
export const PHONE = { width: 390, height: 780 };

/** A new browser profile at `path`, signed in by link unless `key` is null. It may also visit the origins in `elsewhere`. */
export async function open(path: string, { key = api.adminKey, faults = [], elsewhere = [], ...options } = {}) {
  const context = await browser.newContext({ baseURL: server.origin, viewport: LAPTOP, ...options });
  context.setDefaultTimeout(20_000);
  context.on('weberror', (error) => faults.push(error.error().stack));
  context.on('request', (request) => {
    if (![server.origin, ...elsewhere].includes(new URL(request.url()).origin))
      faults.push(`Requested ${request.url()}`);
  });
  await context.exposeFunction('reportViolation', (text) => faults.push(text));
  await context.addInitScript(() => {
    document.addEventListener('securitypolicyviolation', (event) => {
      window.reportViolation(`Broke ${event.violatedDirective} at ${event.sourceFile}: ${event.sample}`);
    });
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  const page = await context.newPage();
  await page.goto(key ? `${path}#key=${key}` : path);
  return page;
}

type Scope = Page | Locator;

export const button = (scope: Scope, name: string | RegExp) => scope.getByRole('button', { name, exact: true });
export const link = (scope: Scope, name: string | RegExp) => scope.getByRole('link', { name, exact: true });
export const field = (scope: Scope, name: string) => scope.getByRole('textbox', { name, exact: true });
export const region = (scope: Scope, name: string) => scope.getByRole('region', { name, exact: true });
export const card = (page: Page, name: string) => region(page, `Step ${name}`);
export const dialog = (page: Page) => page.getByRole('dialog');
export const panel = (page: Page) => page.getByRole('complementary');

/** `await textOf(x).toContain('…')` waits for it to be so. */
export const textOf = (locator: Locator) => expect.poll(() => locator.innerText());
export const countOf = (locator: Locator) => expect.poll(() => locator.count());
export const draftOf = (id: string) => expect.poll(async () => (await api.get(`/workflows/${id}`)).draft);

export async function choose(page: Page, menu: Locator, item: string) {
  await menu.click();
  await page
    .getByRole('menuitem')
    .filter({ has: page.getByText(item, { exact: true }) })
    .click();
  await page.getByRole('menu').waitFor({ state: 'detached' });
}

/** Holds back the page's calls to `address` until the function that it gives is called. Given true, that fails them. */
export async function hold(page: Page, address: string, method = 'POST') {
  let release: (fails?: boolean) => void;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  await page.route(address, async (route) => {
    if (route.request().method() === method && (await released)) await route.abort();
    else await route.fallback();
  });
  return release;
}

/** Replaces all the text of a code editor, as a paste would. */
export async function write(editor: Locator, text: string) {
  await editor.press('ControlOrMeta+a');
  await editor.page().keyboard.insertText(text);
}

export async function upload(page: Page, opener: Locator, name: string, text: string) {
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), opener.click()]);
  await chooser.setFiles({ name, mimeType: 'application/octet-stream', buffer: Buffer.from(text) });
}

export async function download(page: Page, opener: Locator) {
  const [file] = await Promise.all([page.waitForEvent('download'), opener.click()]);
  return Buffer.concat(await (await file.createReadStream()).toArray()).toString();
}
