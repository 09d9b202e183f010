// The deployment's figures in Prometheus's text format, 0.0.4. A scrape is four queries, whatever the number of instances.
import { FINISHED, LIVE, type Status } from '../../engine/views.ts';
import { describeAlert } from '../../language/definition/schema/alerts.ts';
import type { Env } from '../../platform/env.ts';
import { listFiringAlerts } from '../../services/catalog/firing-alerts.ts';
import { index } from '../../services/index/index.ts';
import { type Route, route } from '../http/route.ts';

const CONTENT_TYPE = 'text/plain; version=0.0.4; charset=utf-8';
const TIMED_MINUTES = 10;

type Sample = [labels: Record<string, string>, value: number];

function line(name: string, [labels, value]: Sample): string {
  const escaped = (text: string): string => text.replaceAll(/["\\]/g, '\\$&').replaceAll('\n', '\\n');
  const pairs = Object.entries(labels).map(([label, text]) => `${label}="${escaped(text)}"`);
  return `${name}${pairs.length > 0 ? `{${pairs.join()}}` : ''} ${value}\n`;
}

/** By Prometheus's convention, a name that ends in `_total` is a counter's. */
function family(shortName: string, help: string, samples: Sample[]): string {
  const name = `stepwell_${shortName}`;
  const head = `# HELP ${name} ${help}\n# TYPE ${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}\n`;
  return head + samples.map((sample) => line(name, sample)).join('');
}

async function metrics(env: Env): Promise<string> {
  const [counts, durations, size, alerts] = await Promise.all([
    index.countByStatus(env),
    index.recentDurations(env, TIMED_MINUTES),
    index.size(env),
    listFiringAlerts(env),
  ]);
  const totals = (name: 'runs' | 'failures'): Sample[] => counts.map((own) => [{ workflow: own.workflow }, own[name]]);
  const byStatus = (statuses: readonly Status[]): Sample[] =>
    counts.flatMap((own) => statuses.map((one): Sample => [{ workflow: own.workflow, status: one }, own[one]]));
  const seconds = (name: 'medianMs' | 'p95Ms'): Sample[] =>
    durations.map((own) => [{ workflow: own.workflow }, (own[name] ?? 0) / 1000]);
  const timed = `duration of the instances that completed in the last ${TIMED_MINUTES} minutes.`;
  const firing = alerts.map(
    (alert): Sample => [{ workflow: alert.workflow, when: alert.when, alert: describeAlert(alert), run: alert.run }, 1],
  );
  return [
    family('runs_total', 'Instances that have begun.', totals('runs')),
    family('failures_total', 'Failures that nothing handled. A retry takes none away.', totals('failures')),
    // The index never takes an instance out of these, so they make a counter.
    family('instances_ended_total', 'Instances that have completed or been cancelled.', byStatus(FINISHED)),
    family('instances', 'Unfinished instances, by their status now.', byStatus(LIVE)),
    family('duration_median_seconds', `The median ${timed}`, seconds('medianMs')),
    family('duration_p95_seconds', `The 95th-percentile ${timed}`, seconds('p95Ms')),
    family('alert_firing', 'Is 1 for each alert that is firing.', firing),
    family('index_size_bytes', 'The size of the index.', [[{}, size.bytes]]),
    family('index_limit_bytes', 'The size at which the index is full.', [[{}, size.limitBytes]]),
  ].join('');
}

export const metricsRoute: Route = route(
  {
    method: 'get',
    path: '/metrics',
    summary: "Read counts, durations and firing alerts in Prometheus's text format",
    description: 'It is also at `/metrics` with no version before it, where Prometheus looks by default.',
    access: 'read',
    contentType: 'text/plain',
  },
  async ({ env }) =>
    new Response(await metrics(env), { headers: { 'content-type': CONTENT_TYPE, 'cache-control': 'no-store' } }),
);
