import { type ReactNode, useState } from 'react';
import { signIn, useSession } from '../api/session.ts';
import { Button } from '../ui/button.tsx';
import { TextField } from '../ui/fields.tsx';
import { useTitle } from '../ui/page.tsx';
import { ErrorNotice } from '../ui/states.tsx';

export function SignIn(): ReactNode {
  const refused = useSession((session) => session.refused);
  const [key, setKey] = useState('');
  useTitle('Sign in');
  return (
    <main className="sign-in">
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          signIn(key.trim());
        }}
      >
        <img src="/favicon.svg" alt="" width={40} height={40} />
        <h1>Sign in to Stepwell</h1>
        <TextField
          label="API key"
          type="password"
          autoComplete="current-password"
          autoFocus
          required
          pattern="\s*[!-~]+\s*"
          hint="An admin, operator or read key. It is kept in this browser until you sign out."
          value={key}
          onChange={setKey}
        />
        <ErrorNotice error={refused ? new Error('That key is not valid here.') : null} />
        <Button type="submit" look="primary">
          Sign in
        </Button>
      </form>
    </main>
  );
}
