// The bare parser, as a Worker. PUT keeps a file's text in memory; GET sums one of its columns.
import Papa from 'papaparse';
import { PORTION_BYTES } from '../../src/csv/table.ts';

const DIALECT = { delimiter: ',', newline: '\n' } as const;

/** The data rows, with no header and no last line break. */
let text = '';

function sum(rows: string[][], column: number): number {
  let total = 0;
  for (const row of rows) total += Number(row[column]);
  return total;
}

/** Papa's inner parser on small pieces, as Stepwell calls it to keep memory flat. */
function sumInPortions(column: number): number {
  let total = 0;
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf('\n', start + PORTION_BYTES) + 1 || text.length + 1;
    total += sum(new Papa.Parser(DIALECT).parse(text.slice(start, end - 1), 0, false).data, column);
    start = end;
  }
  return total;
}

export default {
  async fetch(request: Request): Promise<Response> {
    if (request.method === 'PUT') {
      const file = await request.text();
      text = file.slice(file.indexOf('\n') + 1, -1);
      return new Response();
    }
    const { searchParams } = new URL(request.url);
    const column = Number(searchParams.get('column'));
    return Response.json(
      searchParams.has('portions') ? sumInPortions(column) : sum(Papa.parse<string[]>(text, DIALECT).data, column),
    );
  },
};
