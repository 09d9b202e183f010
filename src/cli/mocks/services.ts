// What each mock service answers.
import { readFileSync } from 'node:fs';
import type { IncomingHttpHeaders } from 'node:http';
import { MOCK_DOMAIN } from '../../api/mocks.ts';
import { HOUR_MS } from '../../language/time/periods.ts';
import { packagePath } from '../package.ts';

export interface MockAnswer {
  status: number;
  type: string;
  body: string | Buffer;
}

type Route = (query: URLSearchParams, headers: IncomingHttpHeaders) => MockAnswer;

const TOKEN = 'not-a-real-access-token';
const PAGE_SIZE = 2;

const ORDERS = [
  { id: 'A-1001', customer: 'Corner Café', total: 250 },
  { id: 'A-1002', customer: 'Bikes, Boards & Co', total: 19.95 },
  { id: 'A-1003', customer: 'Harbour Books', total: 74.5 },
];
const INVOICES = [{ id: 'INV-204', overdueDays: 45 }];
/** What the model is taken to have read, whatever PDF it is shown. */
const READ_INVOICE = {
  isInvoice: true,
  supplier: 'Harbour Books',
  number: 'INV-204',
  due: '2027-02-03',
  total: 250,
  currency: 'AUD',
};

function json(body: object, status = 200): MockAnswer {
  return { status, type: 'application/json', body: JSON.stringify(body) };
}

const accepted: Route = () => json({ ok: true });

const pageOfOrders: Route = (query, { authorization }) => {
  if (authorization !== `Bearer ${TOKEN}`) return json({ error: 'invalid_token' }, 401);
  const start = Number(query.get('cursor'));
  const end = start + PAGE_SIZE;
  return json({ orders: ORDERS.slice(start, end), next: end < ORDERS.length ? String(end) : null });
};

/** The entries are dated an hour apart, back from now, so that there is always news. */
function feed(name: string): MockAnswer {
  let hours = 0;
  const saved = readFileSync(packagePath('examples', 'feed-digest', name), 'utf8');
  const body = saved.replace(/<(pubDate|updated)>[^<]*/g, (_, tag) => {
    const date = new Date(Date.now() - ++hours * HOUR_MS);
    return `<${tag}>${tag === 'pubDate' ? date.toUTCString() : date.toISOString()}`;
  });
  return { status: 200, type: 'application/xml', body };
}

/** By the first part of the host name, and then by path. */
const SERVICES: Record<string, Record<string, Route>> = {
  archive: { '/archive': accepted },
  billing: {
    '/invoices/INV-204/pdf': () => ({
      status: 200,
      type: 'application/pdf',
      body: readFileSync(packagePath('examples', 'invoice', 'INV-204.pdf')),
    }),
  },
  chat: { '/chat': accepted },
  feeds: { '/news.rss': () => feed('news.rss'), '/releases.atom': () => feed('releases.atom') },
  model: {
    '/v1/messages': () =>
      json({ stop_reason: 'end_turn', content: [{ type: 'text', text: JSON.stringify(READ_INVOICE) }] }),
  },
  sheets: {
    '/v4/spreadsheets/example-spreadsheet/values/Invoices:append': () => json({ updates: { updatedRows: 1 } }),
  },
  shop: {
    '/oauth/token': () => json({ access_token: TOKEN, expires_in: 3600 }),
    '/orders': pageOfOrders,
    '/invoices': (query) =>
      json({ invoices: INVOICES.filter(({ overdueDays }) => overdueDays >= Number(query.get('overdueDays'))) }),
  },
  sms: { '/sms': accepted },
  warehouse: { '/shipments': accepted },
};

const BY_HOST = new Map(Object.entries(SERVICES).map(([name, routes]) => [`${name}.${MOCK_DOMAIN}`, routes]));

export const MAIL_HOST = `mail.${MOCK_DOMAIN}`;

/** As `ALLOWED_PRIVATE_HOSTS` lists them. */
export const MOCK_HOSTS = [...BY_HOST.keys(), MAIL_HOST].join(',');

export function isMockHost(hostname: string): boolean {
  return BY_HOST.has(hostname);
}

export function answerOf({ hostname, pathname, searchParams }: URL, headers: IncomingHttpHeaders): MockAnswer {
  const routes = BY_HOST.get(hostname) ?? {};
  const known = Object.keys(routes).join(', ');
  return routes[pathname]?.(searchParams, headers) ?? json({ error: `This mock service has only ${known}.` }, 404);
}
