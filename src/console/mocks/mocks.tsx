import { FlaskConical, Globe, Mail, Paperclip } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { MOCKS_PATH, type MockMessage, type MockMessages } from '../../api/mocks.ts';
import { hasCode } from '../api/client.ts';
import { useGet } from '../api/queries.ts';
import { Badge, Tile } from '../ui/badge.tsx';
import { Ago, bytes } from '../ui/format.tsx';
import { Page } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';

const REFRESH_MS = 1500;

/** Without the quote, bracket or full stop that may follow it. */
const LINK = /(https?:\/\/[^\s"'<>[\]\\]*[\w/=-])/;

/** Text, in which each link can be opened. */
function Text({ text }: { text: string }): ReactNode {
  // Splitting keeps the links, as every second piece.
  const pieces = text.split(LINK).map((piece, at) =>
    at % 2 === 0 ? (
      piece
    ) : (
      <a key={String(at)} className="link" href={piece} target="_blank" rel="noreferrer">
        {piece}
      </a>
    ),
  );
  return text && <div className="mock-text mono break">{pieces}</div>;
}

function Message({ message: { title, time, status, headers, text, files } }: { message: MockMessage }): ReactNode {
  const isEmail = status === null;
  const lines = headers.map(([name, value]) => `${name}: ${value}`);
  return (
    <li className="card padded stack tight">
      <div className="row mock-heading">
        <Tile icon={isEmail ? Mail : Globe} tone={isEmail ? 'violet' : 'blue'} />
        <div className="grow">
          <h2 className="break">{title}</h2>
          <div className="row wrap small muted">
            {isEmail ? <Badge>Email</Badge> : <Badge tone={status < 400 ? 'green' : 'red'}>Answered {status}</Badge>}
            <Ago time={time} />
            {isEmail && <span className="break">{lines.join(' · ')}</span>}
          </div>
        </div>
      </div>
      <Text text={text} />
      {files.map((file, at) => (
        <div key={String(at)} className="stack tight">
          <div className="row small">
            <Paperclip />
            <span className="break">
              {file.name} <span className="muted">{bytes(file.size)}</span>
            </span>
          </div>
          <Text text={file.text ?? ''} />
        </div>
      ))}
      {!isEmail && (
        <details>
          <summary className="small muted">Headers</summary>
          <Text text={lines.join('\n')} />
        </details>
      )}
    </li>
  );
}

function Messages({ items, most }: MockMessages): ReactNode {
  if (items.length === 0) {
    return (
      <Empty icon={FlaskConical} title="Nothing has been sent yet" text="Open an example, press Test, and run it.">
        <Link className="button" href="/">
          Go to workflows
        </Link>
      </Empty>
    );
  }
  return (
    <>
      <ol className="stack" aria-label="Requests and emails">
        {items.map((message) => (
          <Message key={message.id} message={message} />
        ))}
      </ol>
      {items.length >= most && <p className="muted">Only the newest {most} are kept.</p>}
    </>
  );
}

export function Mocks(): ReactNode {
  const query = useGet<MockMessages>(MOCKS_PATH, undefined, REFRESH_MS);
  const text =
    'The requests and emails that the mock services were sent, newest first. None of them left this machine.';
  if (hasCode(query.error, 'not_found')) {
    return (
      <Empty
        icon={FlaskConical}
        tone="grey"
        title="There are no mock services here"
        text="Only stepwell dev runs them."
      />
    );
  }
  return (
    <Page title="Mock services" text={text}>
      <Loaded query={query}>{(messages) => <Messages {...messages} />}</Loaded>
    </Page>
  );
}
