import type { ElicitRequestFormParams } from '@modelcontextprotocol/client';
import type { InputField } from '#shared/events/index.ts';

type Schema = ElicitRequestFormParams['requestedSchema'];
type Property = Schema['properties'][string];

/** The flat JSON Schema of a server's question, as the fields of a form. */
export function fieldsOf({ properties, required = [] }: Schema): InputField[] {
  return Object.entries(properties).map(([name, property]) => ({
    name,
    label: property.title || name,
    description: property.description,
    required: required.includes(name),
    default: property.default,
    ...kindOf(property),
  }));
}

function kindOf(property: Property): Pick<InputField, 'type' | 'options' | 'min' | 'max' | 'format'> {
  const plain = (values: string[], labels?: string[]): InputField['options'] =>
    values.map((value, index) => ({ value, label: labels?.[index] ?? value }));
  const titled = (options: { const: string; title: string }[]): InputField['options'] =>
    options.map((option) => ({ value: option.const, label: option.title }));
  switch (property.type) {
    case 'boolean':
      return { type: 'boolean' };
    case 'number':
    case 'integer':
      return { type: property.type, min: property.minimum, max: property.maximum };
    case 'array': {
      const { items, minItems: min, maxItems: max } = property;
      return { type: 'choices', options: 'enum' in items ? plain(items.enum) : titled(items.anyOf), min, max };
    }
    case 'string':
      if ('oneOf' in property) return { type: 'choice', options: titled(property.oneOf) };
      if ('enum' in property) {
        return { type: 'choice', options: plain(property.enum, 'enumNames' in property ? property.enumNames : []) };
      }
      return { type: 'text', min: property.minLength, max: property.maxLength, format: property.format };
  }
}
