import { Plus, Zap } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { Page } from '../../../api/shapes.ts';
import type { Json, JsonObject } from '../../../language/json/json.ts';
import { call } from '../../api/client.ts';
import { useGet, useIsAdmin } from '../../api/queries.ts';
import { appendAt, listAt, setAt } from '../../json/pointers.ts';
import { Badge } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { CopyLine } from '../../ui/copy.tsx';
import { Confirm } from '../../ui/dialog.tsx';
import { Ago, fullTime } from '../../ui/format.tsx';
import { Section } from '../../ui/page.tsx';
import { Loaded, Notice } from '../../ui/states.tsx';
import { useEditor, workflowLink } from '../context.ts';
import { Fields } from '../forms/fields.tsx';
import { ListField } from '../forms/lists.tsx';
import { schemaAt } from '../forms/schemas.ts';
import { useVersion } from '../use-version.ts';
import { InboxSection } from './inbox.tsx';
import { PanelFrame } from './panel.tsx';

interface Refusal {
  time: string;
  first: string;
  count: number;
  trigger: string;
  code: string;
  message: string;
}

export function Triggers(): ReactNode {
  const { workflow, draft } = useEditor();
  const header = draft.locked === false ? '' : ' \\\n  -H "x-api-key: $STEPWELL_API_KEY"';
  return (
    <PanelFrame title="Started from" subtitle="Every way into this workflow" icon={Zap}>
      <div className="scroll padded stack sections">
        {workflow.status !== 'ready' && (
          <Notice tone="amber">
            {workflow.status === 'draft'
              ? 'Nothing can start it until it is published.'
              : 'Nothing can start it until a version is resumed.'}
          </Notice>
        )}
        <Section title="URL">
          <CopyLine text={workflow.startUrl} what="start URL" />
          <CopyLine text={`curl ${workflow.startUrl}${header} \\\n  -d '{}'`} what="curl command" />
        </Section>
        <PublicForm />
        <Webhook />
        <InboxSection />
        <Schedules />
        <Section title="Other workflows">
          {workflow.startedBy.length === 0 && (
            <p className="hint">None runs it, moves to it, or hands it errors or alerts.</p>
          )}
          {workflow.startedBy.map(({ id, name }) => (
            <Link key={id} className="link clip" href={workflowLink(id)}>
              {name}
            </Link>
          ))}
        </Section>
        <Refusals />
      </div>
    </PanelFrame>
  );
}

function hasPublicForm({ locked, page }: JsonObject): boolean {
  return locked === false && Boolean(page);
}

function PublicForm(): ReactNode {
  const { workflow, draft } = useEditor();
  const live = useVersion(workflow.version);
  const isLive = live ? hasPublicForm(live.definition) : false;
  if (live === undefined || !(isLive || draft.page)) return null;
  const open = (
    <a className="link small" href={workflow.startUrl} target="_blank" rel="noreferrer">
      Open the form
    </a>
  );
  return (
    <Section title="Public form" actions={isLive && open}>
      {isLive && <CopyLine text={workflow.startUrl} what="form link" />}
      <p className="hint">
        {isLive
          ? `Anyone with this link can fill in the form, which starts the workflow.${hasPublicForm(draft) ? '' : ' Publishing the draft will close it.'}`
          : hasPublicForm(draft)
            ? 'The draft has a form. Its link shows here once it is live.'
            : 'The draft has a page, but nobody can open it while the workflow is locked.'}
      </p>
    </Section>
  );
}

/** By workflow, so that turning a webhook off and on again does not drop its signature check. */
const turnedOff = new Map<string, Json>();

function Webhook(): ReactNode {
  const { session, workflow, draft } = useEditor();
  const [rotating, setRotating] = useState(false);
  const toggle = (): void => {
    if (draft.webhook) turnedOff.set(workflow.id, draft.webhook);
    session.edit((current) =>
      setAt(current, '/webhook', current.webhook ? undefined : (turnedOff.get(workflow.id) ?? {})),
    );
  };
  const isAdmin = useIsAdmin();
  const actions = isAdmin && (
    <>
      {workflow.webhookUrl && (
        <Button small onClick={() => setRotating(true)}>
          Rotate
        </Button>
      )}
      <Button small onClick={toggle}>
        {draft.webhook ? 'Turn off' : 'Turn on'}
      </Button>
    </>
  );
  return (
    <Section title="Webhook" actions={actions}>
      {workflow.webhookUrl && <CopyLine text={workflow.webhookUrl} what="webhook URL" />}
      <p className="hint">
        A secret URL for senders that can't send an API key. It is {draft.webhook ? 'on' : 'off'} in the draft.
      </p>
      {draft.webhook && (
        <fieldset className="stack tight" inert={!isAdmin}>
          <Fields path="/webhook" schema={schemaAt('definition', '/properties/webhook')} main={['encoding']} />
        </fieldset>
      )}
      {rotating && (
        <Confirm
          title="Rotate the webhook URL?"
          label="Rotate"
          run={() => call('POST', `${session.path}/webhook/rotate`).then(() => session.sync())}
          onClose={() => setRotating(false)}
        >
          The present URL stops working at once, so each sender needs the new one.
        </Confirm>
      )}
    </Section>
  );
}

function Schedules(): ReactNode {
  const { session, workflow, draft } = useEditor();
  const isAdmin = useIsAdmin();
  const add = (): void => session.edit((current) => appendAt(current, '/schedules', { cron: '0 9 * * *' }));
  return (
    <Section
      title="Schedules"
      actions={
        isAdmin && (
          <Button small icon={Plus} onClick={add}>
            Add schedule
          </Button>
        )
      }
    >
      {listAt(draft.schedules).length === 0 && <p className="hint">The draft has none.</p>}
      <fieldset className="stack tight" inert={!isAdmin}>
        <ListField path="/schedules" noun="schedule">
          {(path) => (
            <Fields path={path} schema={schemaAt('definition', '/properties/schedules/items')} main={['cron']} />
          )}
        </ListField>
      </fieldset>
      {workflow.nextRuns.length > 0 && <p className="label">Next runs</p>}
      {workflow.nextRuns.map((time) => (
        <p key={time} className="hint">
          {fullTime(time)} · <Ago time={time} />
        </p>
      ))}
    </Section>
  );
}

function Refusals(): ReactNode {
  const refusals = useGet<Page<Refusal>>(`${useEditor().session.path}/refusals`, {}, 5000);
  return (
    <Section title="Refused starts">
      <Loaded query={refusals}>
        {({ items }) => (
          <ul className="list">
            {items.length === 0 && <li className="hint">None lately.</li>}
            {items.map(({ time, first, count, trigger, code, message }) => (
              <li key={first + trigger + message} className="field break">
                <div className="row hint">
                  <Badge tone="red">{code}</Badge>
                  {trigger} · <Ago time={time} /> {count > 1 && `· ${count} times`}
                </div>
                {message}
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}
