import { describe, expect, test } from 'vitest';
import { adaptSchema, argumentChecker } from '#core/mcp/schema.ts';

const text = { type: 'string' };
const object = (properties: object, more = {}) => ({ type: 'object', properties, ...more });

describe('the copy for providers', () => {
  test('an object gets properties and an array items, and the original is untouched', () => {
    const schema = object({ options: { type: 'object' }, tags: { type: ['array', 'null'] } }, { $schema: 'x' });
    const before = structuredClone(schema);
    expect(adaptSchema(schema)).toEqual(
      object({ options: object({}, { additionalProperties: true }), tags: { type: ['array', 'null'], items: {} } }),
    );
    expect(schema).toEqual(before);
  });

  test('fields and defaults that look like keywords are kept', () => {
    const schema = object({ definitions: text, $ref: text, type: { default: { type: 'array' } } });
    expect(adaptSchema(schema)).toEqual(schema);
  });

  test('local references are written out, and a cycle ends in an open object', () => {
    const node = object({ name: text, next: { $ref: '#/$defs/a~1node' } });
    expect(adaptSchema(object({ tree: { $ref: '#/$defs/a~1node' } }, { $defs: { 'a/node': node } }))).toEqual(
      object({ tree: object({ name: text, next: object({}, { additionalProperties: true }) }) }),
    );
  });

  test('references that double at each level stay small', () => {
    const level = (n: number) => object({ a: { $ref: `#/$defs/${n + 1}` }, b: { $ref: `#/$defs/${n + 1}` } });
    const $defs = { ...Array.from({ length: 40 }, (_, n) => level(n)), 40: text };
    expect(JSON.stringify(adaptSchema({ $ref: '#/$defs/0', $defs })).length).toBeLessThan(30_000);
  });

  test('alternatives at the top become one object, while the original still decides', () => {
    const schema = {
      anyOf: [
        object({ by: { const: 'id' }, id: { type: 'number' } }, { required: ['by', 'id'] }),
        object({ by: { const: 'name' }, name: text }, { required: ['by', 'name'] }),
      ],
    };
    expect(adaptSchema(schema)).toEqual(
      object(
        { by: { anyOf: [{ const: 'id' }, { const: 'name' }] }, id: { type: 'number' }, name: text },
        { required: ['by'], description: 'Give {by, id} or {by, name}.' },
      ),
    );
    const check = argumentChecker(schema);
    expect(check({ by: 'id', id: 1 })).toBeUndefined();
    expect(check({ by: 'id', name: 'x' })).toContain('arguments.id: required');
  });
});

describe('checking arguments', () => {
  test('each fault is named by its field, once', () => {
    const check = argumentChecker(
      object(
        { title: text, 'größe x': text, rows: { type: 'array', maxItems: 1, items: { $ref: '#/definitions/row' } } },
        { required: ['title'], additionalProperties: false, definitions: { row: object({ kind: { enum: ['a'] } }) } },
      ),
    );
    const problems = check({ 'größe x': 1, rows: [{ kind: 'a' }, { kind: 'b' }], titel: 'x' })?.split('; ');
    expect(problems?.map((problem) => problem.split(':')[0]).sort()).toEqual([
      'arguments.größe x',
      'arguments.rows',
      'arguments.rows.1.kind',
      'arguments.titel',
      'arguments.title',
    ]);
  });

  test('a limit on the number of fields is enforced', () => {
    expect(argumentChecker({ type: 'object', minProperties: 1 })({})).toContain('at least 1');
  });

  test.each([
    'http://json-schema.org/draft-04/schema#',
    'http://json-schema.org/draft-07/schema#',
    'https://json-schema.org/draft/2020-12/schema',
    'https://example.com/own',
  ])('a schema in the dialect %s is enforced', ($schema) => {
    const check = argumentChecker(object({ a: text }, { $schema }));
    expect([check({ a: 'x' }), check({ a: 1 })]).toEqual([undefined, expect.stringContaining('arguments.a')]);
  });

  test('a schema that never ends refuses the call and throws nothing', () => {
    expect(argumentChecker({ allOf: [{ $ref: '#' }] })({})).toContain('schema is broken');
  });

  test('what JavaScript cannot read is left to the server, and the rest is still checked', () => {
    const check = argumentChecker(
      object({
        id: { ...text, pattern: '(?P<id>\\d+)' },
        more: object({}, { required: true, patternProperties: { '\\_': text } }),
      }),
    );
    expect(check({ id: 'abc', more: { a: 1 } })).toBeUndefined();
    expect(check({ id: 5 })).toContain('arguments.id');
  });
});
