import { BookOpen, FileText } from 'lucide-react';
import { type ComponentProps, type KeyboardEvent, type ReactNode, useId, useState } from 'react';
import { useMcpChanges, useQuery } from '../../state/use-query.ts';
import styles from './composer.module.css';

interface Suggestion {
  label: string;
  hint: string;
  /** What takes the place of the typed word. */
  text: string;
}

interface Suggestions {
  list: ReactNode;
  /** For the text field, which keeps the focus. */
  aria: ComponentProps<'textarea'>;
  onKeyDown(event: KeyboardEvent): void;
}

const shown = 8;

/** Offers files and MCP resources after `@`, and commands and skills after a `/` that begins the message. */
export function useSuggestions(
  workspace: string,
  beforeCaret: string,
  replaceWord: (length: number, text: string) => void,
): Suggestions {
  const listId = useId();
  const word = /(?<=^|\s)@\S*$|^\/[^\s/]*$/.exec(beforeCaret.slice(-300))?.[0] ?? '';
  const [choice, setChoice] = useState({ word, index: 0, isDismissed: false });
  if (choice.word !== word) setChoice({ word, index: 0, isDismissed: false });
  const matches = useMatches(workspace, choice.isDismissed ? '' : word);
  const options = matches?.slice(0, shown) ?? [];
  const index = Math.min(choice.index, options.length - 1);
  const accept = (option: Suggestion): void => replaceWord(word.length, option.text);
  const Icon = word[0] === '@' ? FileText : BookOpen;

  function onKeyDown(event: KeyboardEvent): void {
    const option = options[index];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === 'Escape' && matches) setChoice({ ...choice, isDismissed: true });
    else if (option && step) setChoice({ ...choice, index: (index + step + options.length) % options.length });
    else if (option && !event.shiftKey && (event.key === 'Enter' || event.key === 'Tab')) accept(option);
    else return;
    event.preventDefault();
  }

  const list =
    options.length > 0 ? (
      <div
        id={listId}
        className={styles.suggestions}
        role="listbox"
        aria-label={word[0] === '@' ? 'Files' : 'Commands and skills'}
      >
        {options.map((option, at) => (
          <div
            key={option.text}
            id={`${listId}-${at}`}
            role="option"
            tabIndex={-1}
            aria-selected={at === index}
            onMouseDown={(event) => {
              event.preventDefault();
              accept(option);
            }}
          >
            <Icon />
            <span>{option.label}</span> <small>{option.hint}</small>
          </div>
        ))}
      </div>
    ) : (
      matches && (
        <p className={styles.suggestions} role="status">
          <small>{word[0] === '@' ? 'No file matches.' : 'No command or skill matches.'}</small>
        </p>
      )
    );
  const aria = options.length > 0 ? { 'aria-controls': listId, 'aria-activedescendant': `${listId}-${index}` } : {};
  return { list, aria, onKeyDown };
}

function useMatches(workspace: string, word: string): Suggestion[] | undefined {
  const query = word.slice(1);
  const isFile = word[0] === '@';
  const fresh = useQuery('workspace.files', isFile ? { workspace, query } : null).data;
  const skills = useQuery('skills.list', word[0] === '/' ? { workspace } : null).data;
  // The servers would start with the message anyway, and what they offer joins the list as they do.
  const serverChanges = useMcpChanges();
  useQuery('mcp.load', word ? { workspace } : null);

  const commands = useQuery('commands.list', word[0] === '/' ? { workspace } : null, serverChanges).data;
  const resources = useQuery('mcp.resources', isFile ? { workspace, query } : null, serverChanges).data ?? [];
  // The list stays up between two keystrokes.
  const [paths, setPaths] = useState(fresh);
  if (fresh !== paths && (fresh || !isFile)) setPaths(fresh);

  if (!isFile) {
    if (!skills || !commands) return undefined;
    return [
      ...commands.map(({ name, description, argumentHint }) => ({
        label: `/${name}`,
        hint: [argumentHint, description].filter(Boolean).join(' · '),
        text: `/${name} `,
      })),
      ...skills.map(({ name, description }) => ({ label: name, hint: description, text: `Use the ${name} skill: ` })),
    ].filter(({ label }) => label.toLowerCase().includes(query.toLowerCase()));
  }
  const files = paths?.map((path) => {
    const slash = path.lastIndexOf('/');
    const text = /\s/.test(path) ? `@"${path}" ` : `@${path} `;
    return { label: path.slice(slash + 1), hint: path.slice(0, slash + 1), text };
  });
  return files?.concat(
    resources.map(({ mention, description }) => ({ label: mention, hint: description, text: `@${mention} ` })),
  );
}
