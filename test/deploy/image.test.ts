import { randomUUID } from 'node:crypto';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { confirmOnGitHub } from '../cli/setting-up.ts';
import { CONTRACT, HONEST, STORY } from '../support/doubling.ts';
import { startGitHub } from '../support/github/server.ts';
import { startModel } from '../support/model/server.ts';
import { fork, report, write } from '../support/model/turns.ts';
import { startRelay } from '../support/relay.ts';
import { go } from '../support/samples/go.ts';
import { requirements } from '../support/samples/python.ts';
import { composeServices, ROOT, type Service } from './compose.ts';
import { buildImage, IMAGE, LIMITS, podman } from './image.ts';

const HOUR = 3_600_000;
const PATIENCE = { timeout: 600_000, interval: 2000 };

const pythonTest = (input: number) =>
  `import unittest\n\nimport cart\n\n\nclass Double(unittest.TestCase):\n    def test_${input}(self):\n        self.assertEqual(cart.double(${input}), ${input * 2})\n`;
const goTest = (input: number) =>
  `package cart\n\nimport "testing"\n\nfunc TestDouble${input}(t *testing.T) {\n\tif got := Double(${input}); got != ${input * 2} {\n\t\tt.Fatal(got)\n\t}\n}\n`;

const SPRINTS = [
  {
    name: 'python-cart',
    sample: requirements,
    code: '\n\ndef double(n):\n    return n * 2\n',
    criterion: 'python -c "import cart; assert cart.double(3) == 6"',
    testOf: (input: number) => ({
      path: `tests/test_double_${input}.py`,
      text: pythonTest(input),
      command: `python -m unittest tests/test_double_${input}.py`,
    }),
  },
  {
    name: 'go-cart',
    sample: go,
    code: '\nfunc Double(n int) int { return n * 2 }\n',
    criterion: `mkdir try && echo 'package main; import "example.com/cart"; func main() { print(cart.Double(3)) }' > try/main.go && test "$(go run ./try 2>&1)" = 6`,
    testOf: (input: number) => ({
      path: `double_${input}_test.go`,
      text: goTest(input),
      command: `go test -run TestDouble${input} .`,
    }),
  },
];

function rolesFor({ sample, code, criterion, testOf }: (typeof SPRINTS)[number]) {
  const [shown, held] = [testOf(2), testOf(4321)];
  const tests = {
    summary: 'Tests doubling.',
    command: shown.command,
    held_out: { paths: [held.path], command: held.command },
    canaries: [{ criterion: 'AC-2', path: held.path, old: '8642', new: '8643' }],
  };
  return {
    ...HONEST,
    planner: fork(report({ ...CONTRACT, acceptance_criteria: [{ exec: criterion }, CONTRACT.acceptance_criteria[1]] })),
    tester: fork([write(shown.path, shown.text), write(held.path, held.text), report(tests)]),
    implementer: fork([write(sample.source, sample.files[sample.source] + code), report({ summary: 'Doubles.' })]),
  };
}

/** Podman's flags for a Compose service. It shares our network, where the stand-ins are, and has no AppArmor profile. */
const flagsOf = (service: Service, without = /^$/) => [
  ...['--network=host', ...LIMITS, `--read-only=${service.read_only}`, '--read-only-tmpfs=false'],
  ...service.cap_drop.map((name) => `--cap-drop=${name}`),
  ...service.tmpfs.map((path) => `--tmpfs=${path}`),
  ...service.security_opt
    .filter((option) => !option.startsWith('apparmor=') && !without.test(option))
    .map((option) => option.replace('./', `${ROOT}/deploy/`).replace('systempaths=unconfined', 'unmask=ALL'))
    .map((option) => `--security-opt=${option}`),
];

describe.skipIf(process.getuid?.() !== 0 && !process.env.CI)('the image', { timeout: HOUR }, () => {
  let desktop: Service;
  beforeAll(async () => {
    await buildImage();
    desktop = (await composeServices('desktop.yml')).app;
  }, HOUR);

  test('as desktop.yml starts it, it registers an App, runs a Python and a Go sprint, and keeps its data', async () => {
    const [github, model, relay] = await Promise.all([startGitHub({ isEnterprise: true }), startModel(), startRelay()]);
    const name = `test-${randomUUID()}`;
    onTestFinished(async () => {
      if (process.env.SHOW_LOG) console.error((await podman('logs', name)).all);
      await podman('rm', '--force', '--volumes', name);
      await podman('volume', 'rm', ...desktop.volumes.map(({ source }) => `${name}-${source}`));
      await Promise.all([github.close(), model.close()]);
    }, HOUR);
    const env = {
      ...desktop.environment,
      HOST: '127.0.0.1',
      PORT: '0',
      SPRINTWRIGHT_MONITOR_PORT: '0',
      ANTHROPIC_API_KEY: 'a-key-for-the-stand-in',
      ANTHROPIC_BASE_URL: model.url,
      SETUP_FLAGS: `--github ${github.url} --org acme --relay ${relay.url} --host 127.0.0.1 --port 0`,
    };
    const start = async () => {
      const { all, failed } = await podman(
        ...['run', '--detach', `--name=${name}`, '--no-healthcheck', '--log-driver=k8s-file', ...flagsOf(desktop)],
        ...Object.entries(env).map(([variable, value]) => `--env=${variable}=${value}`),
        ...desktop.volumes.map(({ source, target }) => `--volume=${name}-${source}:${target}`),
        ...[`--workdir=${desktop.working_dir}`, `--entrypoint=${JSON.stringify(desktop.entrypoint)}`, IMAGE],
        ...desktop.command.map((word) => word.replaceAll('$$', '$')),
      );
      expect(failed, all).toBe(false);
    };
    const logged = (pattern: RegExp) =>
      vi.waitFor(async () => {
        const { all } = await podman('logs', name);
        expect(all).toMatch(pattern);
        return pattern.exec(all)[0];
      }, PATIENCE);
    const inside = async (script: string) => (await podman('exec', name, 'sh', '-ec', script)).all;

    await start();
    expect((await fetch(await confirmOnGitHub(await logged(/http\S+state=\S+/)))).status).toBe(200);
    await logged(/Connected to the relay/);
    await logged(/The worker is ready/);
    expect(await inside('id -u; grep -E "^(CapBnd|NoNewPrivs|Seccomp):" /proc/1/status')).toMatch(
      /^1000\nCapBnd:\t0+\nNoNewPrivs:\t1\nSeccomp:\t2$/,
    );
    expect(await inside('rg --version; c++ --version; command -v go python3 || echo neither')).toMatch(
      /^ripgrep.*c\+\+.*neither$/s,
    );

    const sprints = SPRINTS.map(async (sprint) => {
      const files = { ...sprint.sample.files, [`${sprint.name}.txt`]: '' };
      const repo = github.createRepository({ name: sprint.name, files });
      model.script(sprint.name, rolesFor(sprint));
      const issue = await repo.openIssue({ title: 'Double numbers', body: STORY });
      await issue.label('generate');
      const isStuck = () => issue.comments.find(({ body }) => body.includes('Escalation'));
      const { body } = await github.until(() => repo.pulls[0] ?? isStuck(), HOUR / 2);
      if (process.env.SHOW_COMMENTS) console.error(body);
      expect(body).toContain('criteria proved');
      expect(repo.file(repo.pulls[0].head, sprint.sample.source)).toContain(sprint.code);
    });
    await Promise.all(sprints);
    expect([...github.violations, ...model.violations]).toEqual([]);

    await podman('stop', '--time=60', name);
    expect((await podman('inspect', '--format={{.State.ExitCode}}', name)).all).toBe('0');
    await podman('rm', '--volumes', name);
    await start();
    await logged(/The worker is ready/);
    expect(github.app.registrations).toHaveLength(1);
    const programs = (await inside('find /data/toolchains/installed -path "*/bin/*" -printf "%f\\n"')).split('\n');
    expect(programs).toEqual(expect.arrayContaining(['go', 'python']));
    const runs = await inside('redis-cli -s /data/redis/socket --scan --pattern "*document:run/*.1"');
    expect(runs.split('\n')).toHaveLength(SPRINTS.length);
  });

  const probe = `const { checkSandbox } = await import('/app/dist/workspace/sandbox/probe.js');
    await checkSandbox({ mode: 'bubblewrap', hostEnv: process.env, setupEnv: {} }).catch((e) => console.log(e.message));`;
  test.for([
    ['seccomp', /^A seccomp filter.*seccomp=/],
    ['systempaths', /^Parts of \/proc.*systempaths=/],
  ] as const)('without the option %s, the probe asks for that alone', async ([option, cure]) => {
    const flags = flagsOf(desktop, new RegExp(option));
    const { all } = await podman(
      'run',
      '--rm',
      ...flags,
      '--entrypoint=node',
      IMAGE,
      '--input-type=module',
      '-e',
      probe,
    );
    expect(all.split('\n').slice(1, -1), all).toEqual([expect.stringMatching(cure)]);
  });

  test('Chromium draws a page under the seccomp profile', async () => {
    const page = 'data:text/html,<script>document.write(6 * 7)</script>';
    const browser = ['--headless', '--disable-background-networking', '--disable-dev-shm-usage', '--dump-dom', page];
    const flags = [...flagsOf(desktop), '--env=HOME=/tmp', '--entrypoint=chromium'];
    expect((await podman('run', '--rm', ...flags, IMAGE, ...browser)).all).toContain('<body>42</body>');
  });

  test('Debian 13’s apparmor_parser compiles both profiles', async () => {
    const script = `apt-get -qq update && cd /tmp && apt-get -qq download apparmor && dpkg -x apparmor_*.deb . &&
      usr/sbin/apparmor_parser --skip-kernel-load --skip-cache --base etc/apparmor.d \
        --kernel-features etc/apparmor.d/abi/4.0 /app/deploy/apparmor/*`;
    const flags = ['--rm', '--user=0', '--network=host', ...LIMITS, '--entrypoint=sh'];
    const { failed, all } = await podman('run', ...flags, IMAGE, '-c', script);
    expect(failed, all).toBe(false);
  });
});
