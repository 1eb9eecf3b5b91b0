import { pendingPlan } from '#shared/session/wait.ts';
import { useFieldDraft } from '../../state/drafts.ts';
import { useSession } from '../../state/session-store.ts';

/** The user's version of the plan that waits for approval, if it differs. */
export function usePlanEdits(): [string | undefined, (text: string | undefined) => void] {
  const offered = useSession(({ state }) => state && pendingPlan(state));
  const seq = useSession(({ state }) => state?.ending?.seq);
  const [text, edit] = useFieldDraft(`plan:${seq}`, offered);
  return [offered === undefined || text === offered ? undefined : text, edit];
}
