import { type GateContext, testMatcher } from '../../../gates/runtime/context.ts';
import { isDoc, isLockFile } from '../../../workspace/environment/stacks/kit/paths.ts';

const ROOM = 50_000;
/** Every later request of a fork pays for its brief again, so tests beyond this are read only where they matter. */
export const ROOM_FOR_TESTS = 6000;

/** The diff of each file whole, while there is room. Any other is only named. */
function fitted(patch: string, room: number): string {
  let left = room;
  const files = patch.split(/(?<=\n)(?=diff --git )/).map((file) => {
    const lines = file.split('\n');
    if (file.length > left) return `${lines[0]}\n[${lines.length - 1} lines of diff are left out.]\n`;
    left -= file.length;
    return file;
  });
  return files.join('');
}

/** Code first, then documents, then tests. Lock files are left out. */
export async function describePatch(
  gateContext: GateContext,
  { from, to, paths }: { from: string; to: string; paths: string[] },
  room = ROOM,
): Promise<string> {
  const isTest = await testMatcher(gateContext);
  const readable = paths.filter((path) => !isLockFile(path));
  const rest = readable.filter((path) => !isTest(path));
  const [code = '', docs = '', tests = ''] = await Promise.all(
    [rest.filter((path) => !isDoc(path)), rest.filter(isDoc), readable.filter((path) => isTest(path))].map((group) =>
      group.length > 0 ? gateContext.repository.diff(from, to, group) : '',
    ),
  );
  const first = fitted(code + docs, room);
  return first + fitted(tests, first ? ROOM_FOR_TESTS : room);
}
