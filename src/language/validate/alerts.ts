// A workflow's alerts: that each has the properties of its kind, and starts a workflow that can be known beforehand.

import { objectsIn, type Placed } from '../definition/reads/parts.ts';
import { ALERT_EXAMPLES, ALERT_SETTINGS, type Alert, alertId, alertNeeds } from '../definition/schema/alerts.ts';
import { isDynamic } from '../definition/schema/common.ts';
import { quoted } from '../names.ts';
import type { Report } from './problems.ts';
import { type CheckedWorkflow, isText } from './workflow.ts';

function checkSettings({ value: alert, path }: Placed<Alert>, report: Report): void {
  const needs = alertNeeds(alert.when);
  if (!needs) return;
  const kind = `An alert on ${quoted(alert.when)}`;
  const example = `For example: ${JSON.stringify({ ...ALERT_EXAMPLES[alert.when], run: 'tell-us' })}.`;
  for (const name of ALERT_SETTINGS) {
    if (alert[name] === undefined || needs.flat().includes(name)) continue;
    report.error('invalid_alert', `${path}/${name}`, `${kind} has no "${name}". Remove it. ${example}`);
  }
  for (const choice of needs) {
    const given = choice.filter((name) => alert[name] !== undefined);
    const names = choice.map((name) => `"${name}"`).join(' or ');
    if (given.length === 0) report.error('missing_property', path, `${kind} needs ${names}. ${example}`);
    if (given.length > 1) report.error('invalid_alert', path, `${kind} has ${names}, not both. Make two alerts.`);
  }
}

function checkRun({ value: { run }, path }: Placed<Alert>, { definition, report }: CheckedWorkflow): void {
  if (!isText(run)) return;
  if (isDynamic(run)) {
    report.error('invalid_alert', `${path}/run`, "An alert has no data to fill in. Write out the workflow's id.");
  } else if (run === definition.id) {
    const message = 'An alert cannot start the workflow that it watches. Name another, which tells someone.';
    report.error('invalid_alert', `${path}/run`, message);
  }
}

export function checkAlerts(workflow: CheckedWorkflow): void {
  const { definition, report } = workflow;
  const seen = new Set<string>();
  for (const alert of objectsIn(definition.alerts, '/alerts')) {
    checkSettings(alert, report);
    checkRun(alert, workflow);
    const id = alertId(alert.value);
    if (seen.has(id)) report.warn('no_effect', alert.path, 'An earlier alert is the same. Remove this one.');
    seen.add(id);
  }
}
