import { randomBytes } from 'node:crypto';
import { messageOf } from '#shared/errors.ts';
import type { Data } from '#shared/events/index.ts';
import { clip } from '#shared/format.ts';
import { type Destination, hostName, hostRule, namesHost } from '#shared/grants.ts';
import type { Policy } from '../policy/verdict.ts';
import { registriesWith } from './registries.ts';

export interface ConnectionOptions {
  root: string;
  policy(): Policy;
  /** Whether a user is there to answer. */
  canAsk(): boolean;
  log<Kind extends 'connection_requested' | 'connection_withdrawn'>(kind: Kind, data: Data<Kind>): Promise<void>;
}

/** The call on whose behalf a connection is made. */
export interface Asker {
  callId: string;
  text: string;
  /** What the user is told, in place of what a command could do. */
  risk?: string;
}

interface Question {
  id: string;
  asker: Asker;
  rules: string[];
  /** Undefined when it was withdrawn. */
  answer: Promise<boolean | undefined>;
  settle(approved: boolean | undefined): void;
  approved?: boolean;
  /** What the user wrote with a refusal. */
  reason?: string;
  isOpen: boolean;
}

const nextCall: Asker = { callId: '', text: '' };
/** A script could otherwise bury the user in questions. */
const maxOpenQuestions = 10;

/** Decides where a session may connect: by its rules, or by asking the user while the connection waits. */
export class Connections {
  readonly #options: ConnectionOptions;
  /** An answer holds until the call that it was given for has ended. */
  #questions: Question[] = [];
  /** What the model has yet to be told. */
  readonly #remarks = new Set<string>();

  constructor(options: ConnectionOptions) {
    this.#options = options;
  }

  isGranted(destination: Destination): boolean {
    return this.#options.policy().mode === 'full' ? !this.denyingRule(destination) : this.hasRuleFor(destination);
  }

  /** Whether the user has allowed this very host, whatever the mode. */
  hasRuleFor(destination: Destination): boolean {
    return !this.denyingRule(destination) && this.#options.policy().allow.some((rule) => namesHost(rule, destination));
  }

  /** For a command. The model is told of a refusal with the command's result. */
  async permit(destination: Destination, asker: Asker): Promise<boolean> {
    const why = await this.refusal(destination, asker);
    if (why && this.#remarks.size < maxOpenQuestions)
      this.#remarks.add(`The sandbox refused a connection to ${nameOf(destination)}. ${why}`);
    return !why;
  }

  /** Why the connection may not be made, if it may not. Where no rule decides, it waits for the user. */
  async refusal(destination: Destination, asker: Asker): Promise<string | undefined> {
    if (this.isGranted(destination)) return undefined;
    const rule = hostRule(destination);
    const denying = this.denyingRule(destination);
    if (denying) return `The user's rules deny ${denying}. Do not try to reach it in another way.`;
    let question = this.#questions.find(({ rules }) => rules.some((asked) => namesHost(asked, destination)));
    if (
      !question &&
      (!this.#options.canAsk() || this.#questions.filter(({ isOpen }) => isOpen).length >= maxOpenQuestions)
    ) {
      const rules = registriesWith(destination, this.#options.root)?.rules ?? [rule];
      const flags = rules.map((name) => `--allow ${name}`).join(' ');
      return `Nobody can be asked now. It needs the rule ${rule}: tell the user, who can run belay with ${flags}`;
    }
    try {
      question ??= this.#ask(destination, asker);
      const approved = await question.answer;
      if (approved === undefined) return `The command ended before the user had answered for ${rule}.`;
      const reason = question.reason ? ` Their reason: ${question.reason}` : '';
      return approved
        ? undefined
        : `The user did not allow ${rule}. Go on without it, or say why it is needed.${reason}`;
    } catch (error) {
      return `It needs the rule ${rule}, and the user could not be asked: ${messageOf(error)}`;
    }
  }

  /** Takes the user's answer, if it is to a connection. */
  decided({ call_id, approved, reason }: Data<'approval_decided'>): void {
    const question = this.#questions.find(({ id, isOpen }) => id === call_id && isOpen);
    if (question) Object.assign(question, { approved, reason }).settle(approved);
  }

  /** The answers that a call is waiting for. */
  awaitedBy(callId: string): Promise<unknown>[] {
    return this.#questions.filter(({ asker, isOpen }) => isOpen && asker.callId === callId).map(({ answer }) => answer);
  }

  /** The call gave up before it was allowed, so the next one may connect in its place. */
  keepForNext(callId: string): void {
    for (const question of this.#questions.filter(({ asker, approved }) => approved && asker.callId === callId)) {
      question.asker = nextCall;
      this.#remarks.add(`The user allowed ${question.rules[0]} only after the command had given up. Run it again.`);
    }
  }

  begin(callId: string): void {
    for (const question of this.#questions) if (question.asker === nextCall) question.asker = { ...nextCall, callId };
  }

  /** The call has ended, so what was allowed for it holds no more, and what it still asked is withdrawn. */
  async forget(callId: string): Promise<void> {
    const own = this.#questions.filter(({ asker }) => asker.callId === callId);
    const open = own.filter(({ isOpen }) => isOpen);
    this.#questions = this.#questions.filter((question) => !own.includes(question));
    for (const question of open) question.settle(undefined);
    await Promise.allSettled(open.map(({ id }) => this.#options.log('connection_withdrawn', { call_id: id })));
  }

  takeRemarks(): string[] {
    const remarks = [...this.#remarks];
    this.#remarks.clear();
    return remarks;
  }

  denyingRule(destination: Destination): string | undefined {
    return this.#options.policy().deny.find((rule) => namesHost(rule, destination));
  }

  #ask(destination: Destination, asker: Asker): Question {
    const id = randomBytes(8).toString('hex');
    const host = hostName(destination.host);
    const registry = registriesWith(destination, this.#options.root);
    const rules = registry?.rules ?? [hostRule(destination)];
    const what = registry
      ? `a package registry (${registry.name})`
      : host === 'localhost'
        ? 'a service on this machine'
        : 'another host';
    let settle = (_approved: boolean | undefined): void => {};
    const answered = new Promise<boolean | undefined>((resolve) => (settle = resolve));
    const logged = this.#options.log('connection_requested', {
      call_id: id,
      for_call: asker.callId,
      tool: 'connection',
      target: nameOf(destination),
      reason:
        asker.risk ??
        `It waits to connect to ${what}. It could send anything that it can read, and what it does there cannot be undone.`,
      preview: {
        kind: 'host',
        host,
        port: destination.port,
        command: clip(asker.text, 2000),
        registry: registry?.name,
      },
      rules,
    });
    const answer = logged.then(() => answered).finally(() => (question.isOpen = false));
    const question: Question = { id, asker, rules, answer, settle, isOpen: true };
    this.#questions.push(question);
    return question;
  }
}

function nameOf({ host, port }: Destination): string {
  return `${clip(hostName(host), 300)}:${port}`;
}
