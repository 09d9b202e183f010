import { z } from 'zod';
import { isDynamic, plainName } from '../definition/schema/common.ts';
import { quoted } from '../names.ts';
import { isText } from '../validate/workflow.ts';
import { type Descriptor, schemaOf, shown } from './descriptor.ts';

const CODE = /^[a-z][\w.-]{0,63}$/i;

const schema = schemaOf('fail', {
  code: plainName.optional().describe('A word of your own for programs to branch on. `failed` by default.'),
  message: z.string().optional().describe('What went wrong, for people. The caller sees it.'),
}).describe('Fails the step.');

export const failAction: Descriptor<typeof schema> = {
  schema,
  pass: 'either',
  title: 'Fail',
  hint: 'Fail the step with a code of your own',
  template: { code: 'rejected', message: 'The request was rejected.' },
  main: ['code', 'message'],
  summary: ({ code }) => shown(code) || 'failed',
  check({ code }, { path, report }) {
    // A placeholder here is reported along with those in other names.
    if (!isText(code) || isDynamic(code) || CODE.test(code)) return;
    const form = 'Use up to 64 letters, digits, "_", "-" and ".", beginning with a letter, such as "out_of_stock".';
    report.error('invalid_value', `${path}/code`, `${quoted(code)} can't be a code. ${form}`);
  },
};
