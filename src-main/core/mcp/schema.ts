import { type OutputUnit, Validator } from '@cfworker/json-schema';
import { messageOf } from '#shared/errors.ts';
import type { JsonObject } from '#shared/events/index.ts';
import { clip } from '#shared/format.ts';
import { isObject } from '../platform/json.ts';
import { valueAt } from './config.ts';

const holdsSchemas = new Set(
  'items prefixItems additionalProperties anyOf oneOf allOf not if then else contains propertyNames'.split(' '),
);
const holdsNamedSchemas = new Set(['properties', 'patternProperties']);
const bookkeeping = new Set(['$schema', '$id', '$comment', '$defs', 'definitions']);
/** References that refer to each other can multiply without end when they are written out. */
const maxInlinedReferences = 200;

/** A copy that providers accept: an object at the top, no references, and no object or array left undescribed. */
export function adaptSchema(root: JsonObject): JsonObject {
  let inlined = 0;

  function adapt(node: unknown, open: string[]): unknown {
    if (Array.isArray(node)) return node.map((item) => adapt(item, open));
    if (!isObject(node)) return node;
    const { $ref, ...own } = node;
    if (typeof $ref === 'string') {
      const target = resolveReference(root, $ref);
      const stop = open.includes($ref) || ++inlined > maxInlinedReferences;
      return adapt({ ...(stop ? { type: target.type ?? 'object' } : target), ...own }, [...open, $ref]);
    }
    const copy: JsonObject = {};
    for (const [keyword, value] of Object.entries(own)) {
      if (holdsNamedSchemas.has(keyword) && isObject(value)) {
        copy[keyword] = Object.fromEntries(Object.entries(value).map(([name, item]) => [name, adapt(item, open)]));
      } else if (!bookkeeping.has(keyword)) {
        copy[keyword] = holdsSchemas.has(keyword) ? adapt(value, open) : value;
      }
    }
    const types = [copy.type].flat();
    // Servers that turn a schema into a grammar would otherwise allow only the empty object.
    if (types.includes('object') && !copy.properties) return { additionalProperties: true, ...copy, properties: {} };
    return types.includes('array') ? { items: {}, ...copy } : copy;
  }

  return asOneObject(adapt(root, ['#']) as JsonObject);
}

/** Says what is wrong with arguments, by field name, going by the server's own schema. */
export function argumentChecker(schema: JsonObject): (input: JsonObject) => string | undefined {
  const validator = new Validator(JSON.parse(JSON.stringify(schema), withoutUnreadable), { shortCircuit: false });
  return (input) => {
    try {
      const { errors } = validator.validate(input);
      const problems = new Set(errors.filter((error) => isCause(error, errors)).map(describeError));
      return problems.size > 0 ? clip([...problems].join('; '), 1500) : undefined;
    } catch (error) {
      return `arguments: the tool's schema is broken (${clip(messageOf(error), 200)}), so use another tool`;
    }
  };
}

/** What JavaScript cannot read (a pattern of another dialect, `required: true`) is left to the server to check. */
function withoutUnreadable(key: string, value: unknown): unknown {
  if (key === 'pattern' && typeof value === 'string' && !compiles(value)) return undefined;
  if (key === 'required' && typeof value === 'boolean') return undefined;
  if (!isObject(value) || Object.keys(value.patternProperties ?? {}).every(compiles)) return value;
  return { ...value, patternProperties: {}, additionalProperties: true };
}

function resolveReference(root: JsonObject, reference: string): JsonObject {
  const [start, ...steps] = reference
    .split('/')
    .map((step) => decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~'));
  const target = steps.reduce<unknown>(
    (node, step) => (Array.isArray(node) ? node[Number(step)] : valueAt(node, [step])),
    root,
  );
  if (start === '#' && (isObject(target) || target === true)) return target === true ? {} : target;
  throw new Error(`it refers to ${reference}, which is not part of it`);
}

/** Providers refuse alternatives at the top, so their fields are offered together and the choice is put in words. */
function asOneObject({ anyOf, oneOf, allOf, not: _, ...own }: JsonObject): JsonObject {
  const branches = (list: unknown): JsonObject[] => (Array.isArray(list) ? list.filter(isObject).map(asOneObject) : []);
  const requiredOf = ({ required }: JsonObject): unknown[] => (Array.isArray(required) ? required : []);
  const choices = [...branches(anyOf), ...branches(oneOf)];
  const parts = [own, ...branches(allOf)];

  const forms = new Map<string, Map<string, unknown>>();
  for (const [name, form] of [...parts, ...choices].flatMap(({ properties }) => Object.entries(properties ?? {}))) {
    forms.set(name, (forms.get(name) ?? new Map()).set(JSON.stringify(form), form));
  }
  const properties = [...forms].map(([name, kinds]) => [
    name,
    kinds.size > 1 ? { anyOf: [...kinds.values()] } : [...kinds.values()][0],
  ]);
  const inEveryChoice = choices
    .flatMap(requiredOf)
    .filter((name) => choices.every((choice) => requiredOf(choice).includes(name)));
  const required = [...new Set([...parts.flatMap(requiredOf), ...inEveryChoice])];
  const sets = choices.map((choice) => `{${requiredOf(choice).join(', ')}}`).join(' or ');
  return {
    ...own,
    type: 'object',
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
    ...(sets && { description: `${own.description ?? ''} Give ${sets}.`.trim() }),
  };
}

function compiles(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, 'u'));
  } catch (error) {
    if (error instanceof SyntaxError) return false;
    throw error;
  }
}

/** The validator also reports each parent of a fault, and calls a known field with a wrong value unknown. */
function isCause(error: OutputUnit, all: OutputUnit[]): boolean {
  if (error.keyword === 'false') {
    return !all.some(
      (other) => other.keyword !== 'false' && `${other.instanceLocation}/`.startsWith(`${error.instanceLocation}/`),
    );
  }
  const parents = /^(properties|\w+Properties|items|\w+Items|\$ref|allOf|if)$/;
  return !parents.test(error.keyword) || /^(min|max|unique)/.test(error.keyword);
}

function describeError({ instanceLocation, keyword, error }: OutputUnit): string {
  const field = decodeURI(instanceLocation).replace('#', 'arguments').replaceAll('/', '.');
  if (keyword === 'required') return `${field}.${/"(.*)"/.exec(error)?.[1]}: required`;
  if (keyword === 'false') return `${field}: no such field`;
  if (keyword === 'anyOf' || keyword === 'oneOf') return `${field}: must fit one of the allowed forms`;
  return `${field}: ${error.replace(/^Instance /, '').replace(/\.$/, '')}`;
}
