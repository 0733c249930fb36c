import { z } from 'zod';
import type { Contract } from '../../domain/contract.ts';
import { Problem } from '../../domain/problem.ts';
import { bash } from './bash.ts';
import type { Tool } from './tool.ts';

const Input = z.object({ id: z.string().describe('AC-1, AC-2…') });
const SECONDS = 600;

/** Spares a role from typing a contract's command again, and from getting it wrong. */
export const criterionOf = ({ criteria }: Contract): Tool<z.infer<typeof Input>> => ({
  name: 'criterion',
  description: 'Runs one of the contract’s `exec` criteria in your checkout, exactly as it is written.',
  input: Input,
  async use({ id }, context) {
    const commands = criteria.filter(({ kind }) => kind === 'exec');
    const wanted = commands.find((criterion) => criterion.id === id.toUpperCase());
    if (wanted) return bash.use({ command: wanted.text, timeout: SECONDS }, context);
    throw new Problem(
      `${id} is no \`exec\` criterion. Those are: ${commands.map((one) => one.id).join(', ') || 'none'}.`,
    );
  },
});
