import { type Descriptor, schemaOf } from './descriptor.ts';

const schema = schemaOf('repeat', {}).describe('Adds 1 to {{memory.index}} and starts the step again from its fetch.');

export const repeatAction: Descriptor<typeof schema> = {
  schema,
  pass: 'last',
  leavesRows: true,
  title: 'Repeat',
  hint: 'Start this step again',
  template: {},
  main: [],
  summary: () => 'start the step again',
  recognises: () => true,
};
