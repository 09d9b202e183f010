import type { UseInfiniteQueryResult } from '@tanstack/react-query';
import { ArrowDown, ArrowUp, ArrowUpDown } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from './button.tsx';
import { ErrorNotice, NotLoaded, OutOfDate } from './states.tsx';
import { setQuery, useQueryParam } from './url.ts';

export interface Column<Row> {
  title: string;
  /** The API's name for the order of this column. */
  sort?: string;
  /** `main` takes the spare width, `end` holds a row's buttons, `wide-only` goes on a tablet. */
  kind?: 'main' | 'end' | 'wide-only';
  cell(row: Row): ReactNode;
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  list: UseInfiniteQueryResult<Row[]>;
  rowKey(row: Row): string;
  empty: ReactNode;
  /** Puts the rows that have been loaded in order, where the API's order is not the one to show. */
  arrange?(rows: Row[]): Row[];
}

/** A list from the API, page by page. Its order is the address's `sort`: `name`, `-name` or none. */
export function Table<Row>({ label, columns, list, rowKey, empty, arrange }: TableProps<Row>): ReactNode {
  // While a new filter loads, the rows are those of the last one. That it had none says nothing about the new one.
  const isOld = list.isPlaceholderData;
  if (!list.data || (isOld && list.data.length === 0)) return <NotLoaded query={list} />;
  const rows = arrange?.(list.data) ?? list.data;
  if (rows.length === 0) {
    return (
      <>
        <OutOfDate error={list.error} />
        <div className="card">{empty}</div>
      </>
    );
  }
  return (
    <>
      <OutOfDate error={list.isFetchNextPageError ? null : list.error} />
      <div className="card table-card" aria-busy={isOld}>
        <table aria-label={label}>
          <thead>
            <tr>
              {columns.map((column) => (
                <Heading key={column.title} column={column} />
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={rowKey(row)}>
                {columns.map((column) => (
                  <td key={column.title} className={column.kind} data-title={column.title}>
                    {column.cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <ErrorNotice error={list.isFetchNextPageError ? list.error : null} />
      {list.hasNextPage && (
        <Button busy={list.isFetchingNextPage} onClick={() => list.fetchNextPage()}>
          Show more
        </Button>
      )}
    </>
  );
}

function Heading<Row>({ column }: { column: Column<Row> }): ReactNode {
  const { title, sort, kind } = column;
  const current = useQueryParam('sort');
  if (!sort) {
    return <th className={kind}>{kind === 'end' ? <span className="unseen">{title}</span> : title}</th>;
  }
  const orders = [
    { value: sort, name: 'ascending', icon: ArrowUp, next: `-${sort}` },
    { value: `-${sort}`, name: 'descending', icon: ArrowDown, next: '' },
  ] as const;
  const order = orders.find(({ value }) => value === current);
  const Icon = order?.icon ?? ArrowUpDown;
  return (
    <th className={kind} aria-sort={order?.name ?? 'none'}>
      <button type="button" className="row" data-repeats onClick={() => setQuery({ sort: order?.next ?? sort })}>
        {title}
        <Icon />
      </button>
    </th>
  );
}
