import {
  Activity,
  Blocks,
  Database,
  FlaskConical,
  FolderOpen,
  KeyRound,
  ListChecks,
  LockKeyhole,
  LogOut,
  Monitor,
  Moon,
  ScrollText,
  Sun,
  Workflow,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { useIsAdmin } from '../api/queries.ts';
import { signOut } from '../api/session.ts';
import { useHasMocks } from '../mocks/use-mocks.ts';
import { bringIntoView } from '../ui/events.ts';
import { Menu } from '../ui/menu.tsx';
import { setTheme, useTheme } from './theme.ts';

const PLACES = [
  { href: '/', label: 'Workflows', icon: Workflow },
  { href: '/instances', label: 'Instances', icon: Activity },
  { href: '/apps', label: 'Apps', icon: Blocks },
  { href: '/jobs', label: 'Jobs', icon: ListChecks },
  { href: '/credentials', label: 'Credentials', icon: LockKeyhole },
  { href: '/files', label: 'Files', icon: FolderOpen },
  { href: '/keystores', label: 'Keystores', icon: Database },
  { href: '/api-keys', label: 'API keys', icon: KeyRound, adminOnly: true },
  { href: '/audit', label: 'Audit log', icon: ScrollText, adminOnly: true },
];
const MOCKS = { href: '/mocks', label: 'Mock services', icon: FlaskConical, adminOnly: true };

const THEMES = [
  { name: 'light', label: 'Light', icon: Sun },
  { name: 'dark', label: 'Dark', icon: Moon },
  { name: 'system', label: 'As the system', icon: Monitor },
];

export function Rail(): ReactNode {
  const [path] = useLocation();
  const isAdmin = useIsAdmin();
  const places = (useHasMocks() ? [...PLACES, MOCKS] : PLACES).filter(({ adminOnly }) => isAdmin || !adminOnly);
  const theme = useTheme();
  const ThemeIcon = THEMES.find(({ name }) => name === theme)?.icon ?? Monitor;
  // A graph needs the width.
  const inWorkflow = /^\/(workflows|instances)\//.test(path);
  const here = inWorkflow ? '/' : path.split('/', 2).join('/');
  return (
    <nav className="rail" aria-label="Main" data-narrow={inWorkflow || undefined}>
      <div className="brand row">
        <img src="/favicon.svg" alt="" width={26} height={26} />
        <span>Stepwell</span>
      </div>
      {places.map(({ href, label, icon: Icon }) => (
        <Link
          key={href}
          href={href}
          className="row"
          title={label}
          aria-label={label}
          aria-current={href === here ? 'page' : undefined}
          ref={href === here ? bringIntoView : undefined}
        >
          <Icon />
          <span>{label}</span>
        </Link>
      ))}
      <div className="grow" />
      <Menu items={THEMES.map(({ name, label, icon }) => ({ label, icon, run: () => setTheme(name) }))}>
        <button type="button" className="row" title="Theme" aria-label="Theme">
          <ThemeIcon />
          <span>Theme</span>
        </button>
      </Menu>
      <button type="button" className="row" title="Sign out" aria-label="Sign out" onClick={() => signOut()}>
        <LogOut />
        <span>Sign out</span>
      </button>
    </nav>
  );
}
