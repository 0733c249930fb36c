import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { DOC_CONTRACT, PASS, QUICK, RULINGS } from '../support/doubling.ts';
import { fork, report, write } from '../support/model/turns.ts';
import { useStage } from '../support/scenario.ts';

describe.skipIf(!existsSync('/usr/bin/chromium') && !process.env.CI)('a sprint of risk ui', () => {
  const { stage, scenario } = useStage({ SPRINTWRIGHT_PUBLIC_URL: 'https://app.example' });

  test('is tried in a real browser, and its pull request links the screenshot', async () => {
    const acceptance_criteria = [{ exec: 'grep -q onclick index.html' }, { assert: 'The button doubles its number' }];
    const visit = {
      url: 'file:///workspace/index.html',
      script: 'await page.click("button"); return page.textContent("button")',
    };
    const scores = { design_quality: 5, originality: 5, craft: 5, function: 9 };
    const { repo, issue, script } = await scenario({
      config: QUICK,
      files: { 'index.html': '<p><button>7</button> Soon.</p>\n' },
      roles: {
        planner: fork(report({ ...DOC_CONTRACT, risk_layer: 'ui', acceptance_criteria })),
        'ticket-executor': fork([
          write('index.html', '<button onclick="this.textContent *= 2">7</button>\n'),
          report({ summary: 'Adds the button.' }),
        ]),
        'acceptance-tester': fork(
          { name: 'browser', input: visit },
          report({ ...PASS, criteria: RULINGS, scores, probes: [{ criterion: 'AC-2', command: 'true', ...visit }] }),
        ),
      },
    });
    await issue.comment('/generate --force-tier=T1');
    const pull = await repo.nextPull();

    const [{ text, blocks }] = script.forks('acceptance-tester')[0].toolResults;
    expect(text).toContain('Returned: "14"');
    expect(blocks.at(-1)?.source?.media_type).toBe('image/jpeg');
    const path = /\(https:\/\/app\.example(\S+)\)/.exec(pull.body)[1];
    const served = await fetch(new URL(path, stage.app.url));
    expect(served.headers.get('content-type')).toBe('image/jpeg');
    expect(Buffer.from(await served.arrayBuffer()).toString('base64')).toBe(blocks.at(-1).source.data);
    const otherBlob = path.replace(/screenshot.*/, 'fork/1-planner/opening');
    expect((await fetch(new URL(otherBlob, stage.app.url))).status).toBe(404);
    expect(pull.body).not.toMatch(/no browser was used|wrote outside/);
    const sides = [...pull.body.matchAll(/^(?:Before|After): .*\[screenshot\]\(https:\/\/app\.example(\S+)\)/gm)];
    expect(new Set(sides.map(([, link]) => link)).size).toBe(2);
    for (const [, link] of sides) expect((await fetch(new URL(link, stage.app.url))).status).toBe(200);
    const withBrowser = script.forks().filter(({ tools }) => tools.some(({ name }) => name === 'browser'));
    expect(withBrowser.map(({ role }) => role)).toEqual(['acceptance-tester']);
  });
});
