import type { ActionOf } from '../../language/definition/schema.ts';
import { compileLines, fileName, type Lines, type LinesTemplate } from '../../language/messages/line.ts';
import { readsRow } from '../../language/template/inspect.ts';
import { compileText, placeholdersIn } from '../../language/template/template.ts';
import type { ActionContext, Operation, Site } from '../steps/operation.ts';

/** A header or footer that its placeholders left empty counts as none. An empty line is still a row. */
const BLANK = /^(?:"")?\r?\n?$/;

export function compileStreamTo(action: ActionOf<'streamTo'>, site: Site): Operation {
  const { ordinal, slot } = site;
  const essential = { ...site.part, essential: true };
  const skippable = { ...site.part, onUndefined: site.part.onUndefined ?? 'skip' };
  const fillDestination = compileText(action.destination);
  const fillDelimiter = action.delimiter === undefined ? undefined : compileText(action.delimiter);
  const header = compileLines(action.header ?? '', action);
  const line = compileLines(action.line ?? '', action);
  const footer = compileLines(action.footer ?? '', action);
  const rowChoosesFile = placeholdersIn(action.destination).some(
    (placeholder) => placeholder.store === 'loop' || readsRow(placeholder),
  );
  // The destinations that this action has written rows to.
  const writtenSlot = slot<string[]>(`written.${ordinal}`);

  /** Nothing is written until all of it has been filled in, so a failure leaves the file as it was. */
  function write(context: ActionContext, withLine: boolean, to?: string): void {
    // The action may be skipped only if that loses no data: it has no line to write, and no file that would be left
    // without its footer.
    const part = withLine || to !== undefined ? essential : skippable;
    const filled = context.fill(part, (scope) => {
      const destination = to ?? fillDestination(scope);
      if (context.lacksValue(part)) return { destination };
      const file = context.file(destination);
      const delimiter = fillDelimiter?.(scope);
      const unlessBlank = (template: LinesTemplate): Lines | undefined => {
        const lines = template(scope, destination, delimiter);
        return BLANK.test(lines.text) ? undefined : lines;
      };
      return {
        destination,
        header: file?.header ? undefined : unlessBlank(header),
        line: withLine ? line(scope, destination, delimiter) : undefined,
        footer: file?.footer || context.perRow ? undefined : unlessBlank(footer),
      };
    });
    if (!filled) return;
    const { destination } = filled;
    const file = context.write(destination, filled);
    if (filled.line && context.wants('line_written')) {
      context.note('line_written', `Wrote to "${destination}".`, { line: filled.line.text });
    }
    if (context.perRow) {
      const written = context.get(writtenSlot) ?? [];
      if (!written.includes(destination)) context.set(writtenSlot, [...written, destination]);
    } else {
      const name = action.id ?? fileName(destination);
      context.remember(`${name}Id`, file.id);
      context.remember(`${name}Lines`, file.lines);
      context.shareFileName(name, destination);
    }
  }

  return {
    start(context) {
      write(context, true);
      return 'next';
    },

    // The footer is filled in here, after the last row, where a total is known.
    conclude(context) {
      const destinations = context.get(writtenSlot) ?? (rowChoosesFile ? [] : [undefined]);
      for (const to of destinations) write(context, false, to);
    },
  };
}
