/** A state in which these optional fields are set. */
export type With<State, Key extends keyof State> = State & { [Field in Key]-?: NonNullable<State[Field]> };

const isSet = (value: unknown): boolean => value !== undefined && value !== null;

export const has = <State, Key extends keyof State>(state: State, ...keys: readonly Key[]): state is With<State, Key> =>
  keys.every((key) => isSet(state[key]));

export function requireFields<State, Key extends keyof State>(state: State, keys: readonly Key[]): With<State, Key> {
  const missing = keys.filter((key) => !isSet(state[key]));
  if (has(state, ...keys)) return state;
  throw new Error(`The run has no ${missing.join(' or ')} yet`);
}
