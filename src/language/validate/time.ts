import { nearest, quoted } from '../names.ts';
import { firesMoreThanOnceAMinute, nextCronTime } from '../time/cron.ts';
import { openingAfter } from '../time/during.ts';
import { zoneNamed } from '../time/zones.ts';
import type { Report } from './problems.ts';
import { isText } from './workflow.ts';

/** Also finds a zone from its city alone: "Brisbane", "New York". */
function nearestZone(given: string): string | undefined {
  const zones = ['UTC', ...Intl.supportedValuesOf('timeZone')];
  const city = `/${given.split('/').at(-1)?.trim().replaceAll(' ', '_').toLowerCase()}`;
  return zones.find((zone) => zone.toLowerCase().endsWith(city)) ?? nearest(given, zones);
}

export function checkZone(zone: string | undefined, path: string, report: Report): void {
  if (!isText(zone)) return;
  try {
    zoneNamed(zone);
  } catch {
    const meant = nearestZone(zone);
    const remedy = meant ? `Did you mean ${quoted(meant)}?` : 'Use an IANA name, such as "Europe/Paris".';
    report.error('unknown_timezone', path, `${quoted(zone)} is not a time zone. ${remedy}`);
  }
}

export function checkCron(cron: string, path: string, report: Report): void {
  report.attempt(path, () => {
    if (nextCronTime(cron, 'UTC', Date.now()) !== null) return;
    report.error('cron_never_fires', path, `${quoted(cron)} names no time to come. Check its day, month and year.`);
  });
}

export function checkDuring(during: string, path: string, report: Report): void {
  report.attempt(path, () => {
    if (openingAfter(during, 'UTC', Date.now()) === null) {
      report.error('cron_never_fires', path, `${quoted(during)} names no minute to come. Check its day and month.`);
    } else if (/^\s*0+\s/.test(during)) {
      const remedy = 'Begin it with * for the whole of those hours.';
      report.warn(
        'during_one_minute',
        path,
        `${quoted(during)} lets targets through in the first minute of an hour only. ${remedy}`,
      );
    }
  });
}

export function checkScheduleCron(cron: string, path: string, report: Report): void {
  checkCron(cron, path, report);
  report.attempt(path, () => {
    if (!firesMoreThanOnceAMinute(cron)) return;
    const remedy = 'With six or seven fields the first is seconds: make it 0 to fire once.';
    report.warn('cron_too_frequent', path, `${quoted(cron)} fires more than once a minute. ${remedy}`);
  });
}
