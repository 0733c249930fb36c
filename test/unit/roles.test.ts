import { expect, test } from 'vitest';
import { MODEL_KEYS } from '../../src/domain/config/config.ts';

test('`models` names exactly the roles that there are', () => {
  const exported = Object.values(
    import.meta.glob(['../../src/workflows/**/roles/*.ts', '../../src/workflows/**/role.ts'], { eager: true }),
  ).flatMap(Object.values);
  const names = exported.filter((value) => value.prompt && value.report).map(({ name }) => name);
  expect(new Set([...names, 'default', 'secondOpinion'])).toEqual(new Set(MODEL_KEYS));
});
