// A server with no parser for its model's reasoning leaves it in the text, between tags.

const tags = new Map([
  ['<think>', '</think>'],
  ['<thinking>', '</thinking>'],
  ['<thought>', '</thought>'],
  ['<reasoning>', '</reasoning>'],
  ['<seed:think>', '</seed:think>'],
  ['<|channel>thought', '<channel|>'],
  ['<|START_THINKING|>', '<|END_THINKING|>'],
  ['<THINK>', '</THINK>'],
  ['[THINK]', '[/THINK]'],
  ['◁think▷', '◁/think▷'],
]);

/** Parts thoughts from the answer, in text that arrives in pieces. */
export class ThoughtSplitter {
  readonly #onPiece: (kind: 'text' | 'reasoning', piece: string) => void;
  readonly #impliedTag: string | undefined;
  #text = '';
  #thoughts = '';
  /** What may yet turn out to be the start of a tag. */
  #held = '';
  /** The tag that is open, and how long the thoughts were when it opened. */
  #open: { tag: string; from: number } | undefined;

  /** `impliedTag` is what `end` gave for the model's last reply. */
  constructor(onPiece: (kind: 'text' | 'reasoning', piece: string) => void, impliedTag?: string) {
    this.#onPiece = onPiece;
    this.#impliedTag = impliedTag;
    this.#open = impliedTag ? { tag: impliedTag, from: 0 } : undefined;
  }

  push(piece: string): void {
    let rest = this.#held + piece;
    for (;;) {
      const wanted = this.#open ? [tags.get(this.#open.tag) ?? ''] : [...tags.keys()];
      const { at, tag } = findTag(rest, wanted);
      this.#add(rest.slice(0, at));
      this.#held = tag ? '' : rest.slice(at);
      if (!tag) return;
      rest = rest.slice(at + tag.length);
      if (this.#open) this.#open = undefined;
      else if (isQuoted(this.#text)) this.#add(tag);
      else this.#open = { tag, from: this.#thoughts.length };
    }
  }

  /**
   * The whole of both. Some templates write the opening tag themselves, so that a reply holds only the closing one.
   * That shows too late for the first such reply, whose thoughts have been passed on as text, and gives `impliedTag`.
   */
  end(): { text: string; thoughts: string; impliedTag?: string | undefined } {
    this.#add(this.#held);
    const [text, thoughts, open] = [this.#text, this.#thoughts, this.#open];
    if (open && this.#impliedTag && !text && !thoughts.trimStart().startsWith(open.tag))
      return { text: thoughts, thoughts: '' };
    // A tag in the middle of an answer that is never closed was only mentioned.
    if (open && text.trim())
      return { text: text + open.tag + thoughts.slice(open.from), thoughts: thoughts.slice(0, open.from) };
    const { at, tag } = findTag(text, [...tags.values()]);
    // After a whole sentence, a closing tag is no word in it.
    if (!tag || thoughts || isQuoted(text.slice(0, at).replace(/([.!?]) +$/, '$1')))
      return { text, thoughts, impliedTag: this.#impliedTag };
    const [impliedTag] = [...tags].find(([, closing]) => closing === tag) ?? [];
    return { text: text.slice(at + tag.length).trimStart(), thoughts: text.slice(0, at), impliedTag };
  }

  #add(piece: string): void {
    const shown = this.#open || this.#text ? piece : piece.trimStart();
    if (this.#open) this.#thoughts += shown;
    else this.#text += shown;
    if (shown) this.#onPiece(this.#open ? 'reasoning' : 'text', shown);
  }
}

/** The first of `wanted` in `text`. Without one, `at` is where one may be beginning, or else the end. */
function findTag(text: string, wanted: string[]): { at: number; tag?: string } {
  for (const { index: at } of text.matchAll(/[<[◁]/g)) {
    const tag = wanted.find((each) => text.startsWith(each, at));
    if (tag) return { at, tag };
    if (wanted.some((each) => each.startsWith(text.slice(at)))) return { at };
  }
  return { at: text.length };
}

/** Whether a tag after `before` is inside code, or is a word in a sentence: "it strips <think> tags". */
function isQuoted(before: string): boolean {
  return before.split('`').length % 2 === 0 || /\S +$|["']$/.test(before);
}
