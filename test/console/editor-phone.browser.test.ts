import { expect, test } from 'vitest';
import { api, button, card, open, PHONE, returns, step } from './support/browser.ts';

/** The controls that stick out at a side, or that something covers once they are scrolled to. */
function outOfReach() {
  const root = document.querySelector('dialog[open]') ?? document.querySelector('.workspace');
  const controls = [...root.querySelectorAll('button, a, input, select, textarea')].filter(
    (control) => control.checkVisibility() && !control.closest('.react-flow'),
  );
  const wide = controls.filter((control) => {
    const { left, right } = control.getBoundingClientRect();
    return left < 0 || right > innerWidth;
  });
  const covered = controls.filter((control) => {
    control.scrollIntoView({ block: 'center' });
    const { x, y, width, height } = control.getBoundingClientRect();
    return !control.disabled && !control.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
  return [...wide, ...covered].map((control) => control.ariaLabel ?? control.textContent);
}

test.each(['light', 'dark'])(
  "the editor's controls can all be reached on a phone, in the %s theme",
  async (colorScheme) => {
    const nextStep = ['approve', 'reject'].map((name) => ({ name, id: 'b', group: 'decision' }));
    const steps = (text) => [step('a', returns({ text }, { nextStep })), step('b')];
    const properties = {
      name: 'Refunds for orders from the northern shops',
      locked: false,
      page: { title: 'Ask' },
      webhook: {},
    };
    const id = await api.publish(steps('good'), properties);
    await api.republish(id, steps('{{execUrls.gone}}'), properties);
    await api.ok('POST', `/workflows/${id}/versions/2/pause`);
    const { instance } = await api.ok('POST', `/workflows/${id}/test`, {});
    const page = await open(`/workflows/${id}`, { viewport: PHONE, colorScheme });
    const views = {
      graph: ['', 'Zoom in'],
      step: ['step=a', 'Remove step'],
      action: ['step=a&part=/eval/0/actions/0', 'Remove action'],
      properties: ['panel=properties', 'JSON'],
      triggers: ['panel=triggers', 'Copy form link'],
      versions: ['panel=versions', 'Actions for version 1'],
      problems: ['panel=problems', /execUrls/],
      test: [`test=${instance}`, 'Run test'],
      'test-and-step': [`test=${instance}&step=a`, 'Remove step'],
      publish: ['dialog=publish', 'Revert'],
    };
    for (const [name, [query, sign]] of Object.entries(views)) {
      await page.evaluate((search) => history.replaceState(null, '', `?${search}`), query);
      await button(page, sign).waitFor();
      if (process.env.SCREENSHOTS)
        await page.screenshot({ path: `${process.env.SCREENSHOTS}/editor-${name}-phone-${colorScheme}.png` });
      await expect.poll(() => page.evaluate(outOfReach), { message: name, timeout: 3000 }).toEqual([]);
    }
  },
);

test("the graph opens on the first step's name, though that step is wider than a phone", async () => {
  const id = await api.draft([{ id: 'wide', eval: Array(4).fill({ conditions: [], actions: [returns()] }) }]);
  const page = await open(`/workflows/${id}`, { viewport: PHONE });
  await expect.poll(async () => Math.round((await card(page, 'wide').boundingBox()).x)).toBe(28);
});
