import { SaxesParser } from 'saxes';
import { Problem } from '../../../domain/problem.ts';
import { type Outcome, type Reported, type Runner, reported } from '../test-results/runner.ts';

const DEEPEST_SUITE = 20;

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

const attribute = (tag: string, name: string): string =>
  (tag.match(new RegExp(`\\s${name}="([^"]*)"`))?.[1] ?? '').replace(
    /&(\w+);/g,
    (all, entity) => ENTITIES[entity] ?? all,
  );

/** Read by pattern, because printed XML comes mixed with other output, and may be cut. */
export const junit: Runner = {
  results(lines) {
    const suites: string[] = [];
    const text = lines.join('\n').replace(/<!\[CDATA\[[\s\S]*?(\]\]>|$)/g, '');
    return text.split(/(?=<testcase\s|<\/?testsuite[\s>])/).flatMap((element) => {
      const tag = element.split('\n', 1)[0] ?? '';
      if (tag.startsWith('</testsuite')) suites.pop();
      if (/^<testsuite\s(?![^>]*\/>)/.test(tag)) suites.push(attribute(tag, 'name'));
      if (!tag.startsWith('<testcase')) return [];
      const outcome = /<skipped\b/.test(element) ? 'skipped' : /<(failure|error)\b/.test(element) ? 'failed' : 'passed';
      return reported(
        [...new Set([...suites.slice(0, DEEPEST_SUITE), attribute(tag, 'classname')]), attribute(tag, 'name')],
        outcome,
      );
    });
  },
  counts: () => [],
};

/** XML forbids these, and runners copy them from a test's coloured output all the same. */
const CONTROLS = /[^\P{Cc}\t\n\r]|[\uFFFE\uFFFF]|&#(?:x0{0,3}1?[\da-f]|0{0,3}(?:[12]?\d|3[01]));/giu;
/** A file that does not load is reported as one test, under the file's name. */
const FILE_NAME = /^\S+\.(?:[cm]?[jt]sx?|py|rb|php)$/;
const NOT_RUN = /^(?:notrun|disabled|skipped)$/;

/** The test cases of a report file. Throws a `Problem` for one that is not JUnit XML. */
export function casesIn(file: Buffer): Reported[] {
  const parser = new SaxesParser();
  const cases: Reported[] = [];
  const suites: string[] = [];
  let isJunit = false;
  let open: { path: string[]; outcome: Outcome; isWhole: boolean } | undefined;
  parser.on('error', ({ message }) => {
    throw new Problem(`it is not well-formed XML at ${message.slice(0, 100)}`);
  });
  parser.on('opentag', ({ name: tag, attributes }) => {
    const { name = '', classname = '', status = '', message = '' } = attributes;
    isJunit ||= /^test(?:suites?|case)$/.test(tag);
    if (tag === 'testsuite') suites.push(name);
    if (tag === 'testcase') {
      const path = [...new Set([...suites.slice(0, DEEPEST_SUITE), classname]), name.replace(/^\/workspace\//, '')];
      open = { path, outcome: NOT_RUN.test(status) ? 'skipped' : 'passed', isWhole: false };
    }
    if (open && tag === 'skipped') open.outcome = 'skipped';
    if (open?.outcome === 'passed' && (tag === 'failure' || tag === 'error')) {
      open.outcome = 'failed';
      open.isWhole = message === 'collection failure' || FILE_NAME.test(open.path.at(-1) ?? '');
    }
  });
  parser.on('closetag', ({ name: tag }) => {
    if (tag === 'testsuite') suites.pop();
    if (tag !== 'testcase' || !open) return;
    cases.push(reported(open.path, open.outcome, open.isWhole));
    open = undefined;
  });
  const text = file.toString(file[0] === 0xff && file[1] === 0xfe ? 'utf16le' : 'utf8');
  parser.write(text.replace(CONTROLS, '').trimStart()).close();
  if (!isJunit) throw new Problem('it is not JUnit XML');
  return cases;
}
