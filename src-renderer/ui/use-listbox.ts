import { type ComponentProps, type KeyboardEvent, useId } from 'react';

interface Listbox {
  field: ComponentProps<'input'>;
  list: ComponentProps<'div'>;
  option(index: number): ComponentProps<'button'>;
}

/** The props of a search field and of the list below it. The field keeps the focus, and the arrows move `active`. */
export function useListbox(label: string, length: number, active: number, setActive: (index: number) => void): Listbox {
  const id = useId();

  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || length === 0) return;
    event.preventDefault();
    const next = (active + step + length) % length;
    setActive(next);
    document.getElementById(`${id}-${next}`)?.scrollIntoView({ block: 'nearest' });
  }

  return {
    field: {
      role: 'combobox',
      'aria-expanded': length > 0,
      'aria-controls': id,
      'aria-activedescendant': active < length ? `${id}-${active}` : undefined,
      onKeyDown,
    },
    list: { id, role: 'listbox', 'aria-label': label, tabIndex: -1, hidden: length === 0 },
    option: (index) => ({
      id: `${id}-${index}`,
      role: 'option',
      tabIndex: -1,
      'aria-selected': index === active,
      onPointerMove: () => setActive(index),
    }),
  };
}
