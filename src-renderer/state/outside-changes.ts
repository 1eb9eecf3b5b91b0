import { create } from 'zustand';

/** About how long a command such as `git switch` takes. */
const commandMs = 1000;
let timer: number | undefined;

/** Counts the moments at which the user may have changed files or branches themselves, so that views look again. */
export const useOutsideChanges = create<number>(() => 0);

export function lookAgain(): void {
  useOutsideChanges.setState((times) => times + 1, true);
}

window.addEventListener('focus', lookAgain);
window.addEventListener('keyup', ({ key, target }) => {
  if (key !== 'Enter' || !(target instanceof Element && target.closest('.xterm'))) return;
  clearTimeout(timer);
  timer = setTimeout(lookAgain, commandMs);
});
