import type { ReactNode } from 'react';
import { count } from '#shared/format.ts';
import { answeredRequests } from '#shared/session/intent.ts';
import { call } from '../../state/connection.ts';
import { useSession } from '../../state/session-store.ts';
import { attempt } from '../../state/toast.ts';
import { Button } from '../../ui/button.tsx';

interface Props {
  size?: 'small';
  onRetired(): void;
}

/** The way on when the user's own words fill the context. */
export function RetireAnswered({ size, onRetired }: Props): ReactNode {
  const id = useSession((session) => session.id);
  const answered = useSession(({ state }) => answeredRequests(state).length);
  if (!id || answered === 0) return null;
  return (
    <Button size={size} onClick={() => attempt(call('pin.retireAnswered', { id }).then(onRetired))}>
      Retire {count(answered, 'answered request')}
    </Button>
  );
}
