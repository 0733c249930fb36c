import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { readStories } from '../../src/domain/story/story.ts';

const form = parse(readFileSync(new URL('../../templates/story.yml', import.meta.url), 'utf8'));

/** GitHub writes each field as a heading and its answer. */
function submit(answerTo: (field) => string | undefined) {
  const sections = form.body.map((field) => `### ${field.attributes.label}\n\n${answerTo(field) ?? '_No response_'}`);
  return readStories({ title: 'Export invoices', body: sections.join('\n\n') }).stories;
}

test('the issue form, filled in as its placeholders show, reads as one Story', () => {
  expect(submit(({ attributes }) => attributes.placeholder?.trim() ?? '- Accountants ask for it')).toMatchObject([
    {
      items: [
        { text: 'The invoice list has an Export button', met: false },
        { text: 'The file holds only the rows that match the filter', met: false },
      ],
      dependsOn: ['#12', '#14'],
    },
  ]);
});

test('so does one with only a sentence in each required field', () => {
  expect(submit(({ id, validations }) => (validations?.required ? `About ${id}.` : undefined))).toMatchObject([
    { items: [{ text: 'About criteria.' }], dependsOn: [] },
  ]);
});
