import type { Data, EventOf, SessionEvent, Turns, Wire } from '#shared/events/index.ts';
import type { SessionState } from '#shared/session/state.ts';
import { isConversationPrompt } from '#shared/session/usage.ts';
import type { SessionFolder } from '../log/folder.ts';
import type { FunctionSpec, Message, Prompt } from '../models/model.ts';
import { byteLength, sha256 } from '../platform/text.ts';
import { Briefing } from './briefing.ts';
import { Budget } from './budget.ts';
import { isCheckpoint } from './checkpoint.ts';
import { Conversation } from './conversation.ts';
import { Ledger } from './ledger.ts';
import { readSetup, type Setup } from './setup.ts';
import { Transcript } from './transcript.ts';
import { WorkingSet } from './working-set.ts';

/** The only function of a routed repair attempt. */
export const repairFunction = 'selected_action';
/** Selections after which the generator writes to the user. */
export const closingChoices = ['done', 'ask', 'blocked'];

/**
 * Everything that the models are shown, as a fold over the log and its artifacts. It never consults the workspace, the
 * index, the clock or the settings, so folding up to any past prompt gives that prompt again.
 */
export class Context {
  readonly folder: SessionFolder;
  readonly transcript: Transcript;
  readonly briefing: Briefing;
  readonly ledger = new Ledger();
  readonly budget = new Budget();
  readonly conversation = new Conversation();
  readonly workingSet = new WorkingSet();
  recordedSetup: Data<'setup'> | undefined;
  wire: Wire | undefined;
  /** The generator's latest prompt. */
  lastPrompt: EventOf<'model_started'> | undefined;
  situation: Data<'situation'> | undefined;
  /** A run or a request has begun since a model was last asked. */
  situationMayDiffer = false;
  lastCheck: EventOf<'tool_finished'> | undefined;
  /** What Belay has said that still holds after a compaction, by subject. */
  readonly standing = new Map<'situation' | 'servers' | 'no_images', string>();
  /** What the model was last told of each MCP server's own instructions. */
  readonly serverInstructions = new Map<string, string>();
  /** The subfolders' instruction files that are in view, with the hash of their text. */
  nestedInstructions = new Map<string, string>();
  /** What the generator has been told to do, until it does it. */
  selection: Data<'selection'> | undefined;
  /** What was wrong with its replies to the current request. */
  repairs: string[] = [];
  /** The frozen head says something that no longer holds, so a compaction comes before the next prompt. */
  stale = false;
  /** This model takes no images. */
  blind = false;
  /** By artifact: the single images that a server has refused. */
  refusedImages: string[] = [];
  turns: Turns | undefined;
  refusedOptions: Prompt['refusedOptions'];
  compactedThrough = 0;
  stepsSinceCompaction = 0;
  /** The guards' warnings since the generator last replied. */
  warnings: string[] = [];
  listing = '';
  #start: (Setup & { bytes: number }) | undefined;

  constructor(folder: SessionFolder) {
    this.folder = folder;
    this.transcript = new Transcript(folder);
    this.briefing = new Briefing(folder);
  }

  apply(event: SessionEvent, state: SessionState): void {
    this.transcript.apply(event);
    this.briefing.apply(event);
    this.ledger.apply(event);
    this.budget.apply(event);
    this.conversation.apply(event);
    this.workingSet.apply(event, state);
    switch (event.kind) {
      case 'setup':
        this.stale ||= this.recordedSetup !== undefined;
        this.recordedSetup = event.data;
        this.#start = undefined;
        break;
      case 'run_started':
        this.#forgetRefusals(event.data);
        this.wire = event.data.wire;
        this.situationMayDiffer = true;
        this.listing ||= describeListing(event.data);
        this.#start = undefined;
        this.#endStep();
        break;
      case 'model_started':
        this.refusedImages = event.data.refused_images ?? this.refusedImages;
        this.turns = event.data.turns ?? this.turns;
        this.refusedOptions = event.data.refused_options ?? this.refusedOptions;
        if (isConversationPrompt(event.data)) this.lastPrompt = event;
        this.situationMayDiffer = false;
        break;
      case 'situation':
        this.situation = event.data;
        this.standing.set('situation', event.data.text);
        break;
      case 'pin_retired':
        this.stale = true;
        break;
      case 'compaction':
        if (!isCheckpoint(event)) break;
        Object.assign(this, { stale: false, stepsSinceCompaction: 0, compactedThrough: event.data.through });
        if (event.data.instructions)
          this.nestedInstructions = new Map(event.data.instructions.map(({ path, hash }) => [path, hash]));
        break;
      case 'notice': {
        const { topic, path = '', server = '', text } = event.data;
        if (topic === 'server_instructions') this.serverInstructions.set(server, text);
        if (topic === 'instructions') this.nestedInstructions.set(path, sha256(text));
        if (topic === 'servers' || topic === 'no_images') this.standing.set(topic, text);
        if (['loop', 'limit', 'check'].includes(topic)) this.warnings.push(text);
        this.blind ||= topic === 'no_images';
        break;
      }
      case 'selection':
        this.selection = event.data;
        this.repairs = [];
        break;
      case 'repair':
        this.repairs.push(event.data.problem);
        break;
      case 'user':
        this.situationMayDiffer = true;
        this.#endStep();
        break;
      case 'reply':
      case 'final':
        this.stepsSinceCompaction++;
        this.#endStep();
        break;
      case 'tool_finished':
        if (state.receipt.check?.call_id === (event.data.continues ?? event.data.call_id)) this.lastCheck = event;
        break;
    }
  }

  /** What every prompt begins with, whatever is compacted. */
  get start(): Setup & { bytes: number } {
    if (!this.#start) {
      const setup = readSetup(this.folder, this.recordedSetup);
      setup.project += `\n\n${this.listing}`;
      // The wire format adds a wrapper to each function, and the model's name and options.
      this.#start = { ...setup, bytes: byteLength(JSON.stringify(setup)) + 40 * setup.tools.length + 400 };
    }
    return this.#start;
  }

  /** The size of the generator's next prompt. */
  get bytes(): number {
    return this.start.bytes + this.transcript.bytes() + byteLength(JSON.stringify(this.repairs.at(-1) ?? ''));
  }

  /** The tool that the router or the user chose, if it was one. */
  get selectedTool(): string | undefined {
    const choice = this.selection?.choice;
    return choice === 'any' || closingChoices.includes(choice ?? '') ? undefined : choice;
  }

  /** The generator's next prompt. Only a repair departs from "the previous prompt, and more". */
  prompt(): Prompt {
    const { instructions, project, tools } = this.start;
    const messages: Message[] = [
      { role: 'system', text: instructions },
      { role: 'user', text: project },
      ...this.transcript.messages(({ artifact }) => this.blind || this.refusedImages.includes(artifact)),
    ];
    const whole = { messages, tools, turns: this.turns, refusedOptions: this.refusedOptions };
    const problem = this.repairs.at(-1);
    if (problem === undefined) return { ...whole, toolChoice: this.selectedTool ? 'required' : 'auto' };

    messages.push({ role: 'user', text: problem });
    if (!this.selectedTool) {
      return { ...whole, toolChoice: closingChoices.includes(this.selection?.choice ?? '') ? 'none' : 'auto' };
    }
    // Reasoning is signed for the tools that were on offer, too.
    const plain = messages.map((message) =>
      message.role === 'assistant' ? { ...message, madeBy: undefined } : message,
    );
    return { ...whole, messages: plain, tools: [this.#onlyFunction(this.selectedTool)], toolChoice: 'forced' };
  }

  #onlyFunction(tool: string): FunctionSpec {
    const spec = this.start.tools.find(({ name }) => name === tool);
    return {
      name: repairFunction,
      description: spec ? `${tool}: ${spec.description}` : tool,
      parameters: this.selection?.schema ?? spec?.parameters ?? {},
    };
  }

  /** What a server has refused says nothing of another model, nor its options of another effort. */
  #forgetRefusals({ model, wire }: Data<'run_started'>): void {
    const isSameModel = this.wire?.model === model && this.wire.provider === wire?.provider;
    if (!isSameModel || this.wire?.effort !== wire?.effort) this.refusedOptions = undefined;
    if (isSameModel) return;
    this.blind = false;
    this.standing.delete('no_images');
    this.turns = undefined;
  }

  #endStep(): void {
    this.selection = undefined;
    this.repairs = [];
    this.warnings = [];
  }
}

function describeListing({ workspace_entries: listing }: Data<'run_started'>): string {
  if (!listing) return '';
  const names = listing.entries.map((entry) => (typeof entry === 'string' ? entry : JSON.stringify(entry)));
  const more = listing.truncated ? ` and ${listing.total - names.length} more` : '';
  return `The workspace held at first: ${names.join(', ') || 'nothing'}${more}`;
}
