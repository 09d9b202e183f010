import type { Locator } from 'playwright-core';
import { expect, test } from 'vitest';
import {
  api,
  button,
  card,
  choose,
  countOf,
  dialog,
  draftOf,
  field,
  hold,
  link,
  mock,
  offers,
  open,
  PHONE,
  panel,
  posts,
  region,
  step,
  textOf,
} from './support/browser.ts';

/** The last word of each call by which the page changes something. Saves of the draft are left out. */
function changesOf(page) {
  const changes = [];
  page.on('request', (call) => call.method() === 'POST' && changes.push(call.url().split('/').at(-1)));
  return changes;
}

async function centreOf(control: Locator) {
  await control.click({ trial: true });
  const { x, y, width, height } = await control.boundingBox();
  return [x + width / 2, y + height / 2];
}

/** A double click on a server so quick that the first half is `done` before the second, which lands on `under`. */
async function doubleClick(control: Locator, done: () => Promise<unknown>, under?: Locator) {
  const { mouse } = control.page();
  await mouse.click(...(await centreOf(control)));
  await done();
  if (under) await mouse.move(...(await centreOf(under)));
  await mouse.down({ clickCount: 2 });
  await mouse.up({ clickCount: 2 });
}

test("an instance's buttons act once, though the first click is done before the second", async () => {
  const shop = await mock(({ url }) => ({ status: url === '/pay' ? 404 : 200 }));
  const { instance } = await api.run(step('pay', posts(`${shop.url}/pay`)));
  const page = await open(`/instances/${instance}`);
  const changes = changesOf(page);
  const [retry, again] = [button(page, 'Retry'), button(page, 'Run again')];
  await doubleClick(retry, () => expect.poll(() => shop.calls.length).toBe(2), retry);
  await doubleClick(button(page, 'Pause'), () => button(page, 'Resume').waitFor(), button(page, 'Resume'));
  await doubleClick(again, () => textOf(panel(page)).toContain('Rerun of'), again);
  await doubleClick(button(page, 'Erase'), () => dialog(page).waitFor(), button(page, 'Erase instance'));
  await button(dialog(page), 'Cancel').click();
  expect(changes).toEqual(['retry', 'pause', 'rerun']);
});

test('two quick clicks on Run again start one instance, and a later click starts another', async () => {
  const shop = await mock();
  const { instance } = await api.run(step('pay', posts(`${shop.url}/pay`)));
  const page = await open(`/instances/${instance}`);
  const changes = changesOf(page);
  const now = Date.now();
  await page.clock.setFixedTime(now);
  await button(page, 'Run again').click();
  await textOf(panel(page)).toContain('Rerun of');
  const second = page.url();
  await button(page, 'Run again').click();
  await page.clock.setFixedTime(now + 2000);
  await button(page, 'Run again').click();
  await page.waitForURL((url) => url.href !== second);
  await expect.poll(() => shop.calls.length).toBe(3);
  expect(changes).toEqual(['rerun', 'rerun']);
});

test('Add step, Test, Post key, Publish and Copy act once, and Undo as often as it is clicked', async () => {
  const id = await api.draft([step('a', offers('b')), step('b')], { name: 'Once' });
  const page = await open(`/workflows/${id}?test=new`);
  const changes = changesOf(page);
  const closed = () => countOf(dialog(page)).toBe(0);
  const run = button(page, 'Run test');
  await doubleClick(run, () => button(page, 'Post b').waitFor(), run);
  await button(page, 'Post b').click();
  await doubleClick(button(page, 'Post key'), closed, run);
  await textOf(region(page, 'Response')).toContain('Completed');

  for (const name of ['c', 'd']) {
    await button(page, 'Add step').click();
    await field(page, 'Step name').fill(name);
    await doubleClick(button(dialog(page), 'Add step'), () => card(page, name).waitFor(), button(page, 'Remove step'));
  }
  await draftOf(id).toHaveProperty('steps.length', 4);
  await button(page, 'Undo').dblclick();
  await draftOf(id).toHaveProperty('steps.length', 2);

  await button(page, /^Publish \d/).click();
  await button(dialog(page), 'Publish').dblclick();
  await page.getByText('Version 1 is live.').waitFor();
  await page.goto('/');
  await choose(page, button(page, 'Actions for Once'), 'Copy');
  await button(page, 'Copy workflow').evaluate((copy) => [copy.click(), copy.click()]);
  await page.getByRole('heading', { name: 'Once copy' }).waitFor();
  expect(changes).toEqual(['test', expect.stringMatching(/^xk_/), 'publish', 'copy']);
});

test('a held or doubled Enter acts once, and a double click still selects a word', async () => {
  const id = await api.draft(step('a'));
  const page = await open(`/workflows/${id}`);
  await button(page, 'Add step').click();
  await field(page, 'Step name').fill('one two');
  await field(page, 'Step name').dblclick({ position: { x: 15, y: 15 } });
  await page.keyboard.type('held');
  await page.keyboard.down('Enter');
  await card(page, 'held two').waitFor();
  await button(page, 'Remove step').focus();
  await page.keyboard.down('Enter');
  await page.keyboard.up('Enter');
  await draftOf(id).toHaveProperty('steps.length', 2);

  // Each press says when it was made, so that a slow machine can't pull the two apart.
  const input = await page.context().newCDPSession(page);
  const enter = async (timestamp) => {
    for (const type of ['keyDown', 'keyUp'])
      await input.send('Input.dispatchKeyEvent', { type, key: 'Enter', text: '\r', timestamp });
  };
  const now = Date.now() / 1000;
  await button(page, 'Duplicate step').focus();
  await page.keyboard.press('Shift');
  for (const seconds of [0, 0.2, 2]) {
    await button(page, 'Duplicate step').focus();
    await enter(now + seconds);
  }
  await textOf(link(page, /^Unassigned/)).toMatch(/3$/);
  await draftOf(id).toHaveProperty('steps.length', 4);
});

/** Touches the controls at once and at one spot, as a phone that does not count its taps sends them. */
async function touch(page, ...touches: [Locator, 'tap' | 'scroll'][]) {
  const targets = await Promise.all(touches.map(async ([control, how]) => [await control.elementHandle(), how]));
  await page.evaluate(async (all) => {
    const finger = { bubbles: true, cancelable: true, pointerType: 'touch', detail: 1 };
    for (const [target, how] of all) {
      const rest = how === 'tap' ? ['mousedown', 'click'] : ['pointercancel'];
      for (const name of ['pointerdown', ...rest]) await target.dispatchEvent(new PointerEvent(name, finger));
    }
  }, targets);
}

test('a double tap acts once, and a tap after a scroll or on the next tick box is not taken for one', async () => {
  const page = await open('/credentials?set=new', { viewport: PHONE, hasTouch: true });
  const add = button(page, 'Add credential');
  await touch(page, [add, 'tap'], [add, 'tap']);
  await countOf(field(page, 'Name')).toBe(2);
  await touch(page, [add, 'scroll'], [add, 'tap']);
  await countOf(field(page, 'Name')).toBe(3);
  const boxes = page.getByRole('checkbox');
  await touch(page, [dialog(page), 'scroll'], [boxes.nth(0), 'tap'], [boxes.nth(1), 'tap'], [boxes.nth(1), 'tap']);
  expect(await boxes.evaluateAll((all) => all.map((box) => box.checked))).toEqual([false, false, true]);
});

async function createKey(page, name) {
  await button(page, 'New key').click();
  await field(page, 'Name').fill(name);
  await page.getByLabel('It may').selectOption('read');
  await button(page, 'Create key').dblclick();
  await textOf(dialog(page)).toContain("It can't be stopped");
}

test("a busy dialog can't be closed or sent again, and a new key survives a slip of Escape", async () => {
  const page = await open('/api-keys');
  const changes = changesOf(page);
  const release = await hold(page, '**/2022-02-14/api-keys');
  await createKey(page, 'Slow');
  for (const name of ['Cancel', 'Close', 'Create key']) expect(await button(page, name).isDisabled()).toBe(true);
  await field(page, 'Name').press('Enter');
  for (let presses = 0; presses < 3; presses++) await page.keyboard.press('Escape');
  await dialog(page).evaluate((element) => element.close());
  await textOf(dialog(page)).toContain('New API key');
  release();
  const key = await dialog(page).locator('code').innerText();
  await page.keyboard.press('Escape');
  await button(page, 'Show key Slow').click();
  await textOf(dialog(page).locator('code')).toBe(key);
  expect([changes, (await api.get('/me', { key })).name]).toEqual([['api-keys'], 'Slow']);
});

test.each([
  ['result', false, (page) => textOf(dialog(page)).toMatch(/The key for Left\s+swk_/)],
  ['failure', true, (page) => textOf(page.locator('.toasts')).toMatch(/did not answer.*may have been done/)],
])("a dialog's %s is shown although Back has left its page", async (_, fails, shown) => {
  const page = await open('/files');
  await link(page, 'API keys').click();
  const release = await hold(page, '**/2022-02-14/api-keys');
  await createKey(page, 'Left');
  await page.goBack();
  await page.getByText('No files yet').waitFor();
  release(fails);
  await shown(page);
});
