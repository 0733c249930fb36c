import { mainCause, type Refusal, refusal } from './outcome.ts';

export const CHANGES_STATE = refusal('changes the dependencies or files that all checks share', 'job');
export const NEEDS_BROWSER = refusal('needs a browser', 'tests');
export const NEEDS_SERVER = refusal('needs a server that is not started here', 'tests');
export const CROSS = refusal('builds for another system', 'job');
export const UNSTABLE = refusal('needs a pre-release or another implementation of its toolchain', 'job');
export const PUBLISHES = refusal('publishes, deploys or uploads');
export const MAY_FAIL = mainCause('may fail in CI too');
export const ONLY_REWRITES = mainCause('only rewrites files');

/** Each pattern is tried at the start of one simple command. */
const COMMANDS: [RegExp, Refusal][] = [
  [/^(sudo )?(docker|docker-compose|podman|kind|minikube|kubectl)(\s|$)/, refusal('needs Docker', 'tests')],
  [/^(sudo (-u \w+ )?)?(systemctl|service|mysql|mysqladmin|mongod|pg_ctlcluster)\s/, NEEDS_SERVER],
  [/^sudo\s/, refusal('needs root', 'step')],
  [/^(gh|hub)\s/, refusal("needs GitHub's API", 'step')],
  [/^(playwright (install|test)|cypress|puppeteer browsers|wdio)(\s|$)/, NEEDS_BROWSER],
  [/^((ba)?sh )?\S*\b(deploy|publish|release|upload)[\w-]*\.sh\b/, PUBLISHES],
  [/^(codecov|coveralls|goveralls|\.\/codecov|sonar-scanner|bash <\(curl|chromatic)/, PUBLISHES],
  [/^(curl|wget)\s(?!.*(localhost|127\.0\.0\.1))/, refusal('downloads from the web', 'step')],
  [
    /^(git (push|commit|tag \S)|twine upload|gem push|semantic-release|goreleaser|vercel|netlify|aws |gcloud |az |terraform (apply|plan))/,
    PUBLISHES,
  ],
  [
    /^(?!echo|printf)\S+( (run|-\S+|\S*pkg-pr-new|nuget))* (\S*:)?(publish|deploy|gh-deploy|release)(:\S*)?(\s|$)/,
    PUBLISHES,
  ],
  [
    /^(\S+( run)? (\S*[:/])?bench(marks?)?\b|go test .*-bench\b|pytest .*--(codspeed|benchmark-only)|asv |hyperfine )/,
    refusal('measures speed'),
  ],
  [/^(\S+( run)? fuzz\b|go test .*-fuzz\b)/, refusal('is fuzzing')],
  [
    /^((npm|pnpm|yarn|yarn npm|cargo|composer) audit|audit|pip-audit|govulncheck|bundler?-audit|cargo deny|safety|snyk)(\s|$)/,
    refusal('asks a database of advisories on the web'),
  ],
  [/^(cargo (\+(nightly|beta)|miri)|rustup (default|override set) nightly)/, { ...UNSTABLE, stops: 'step' }],
  [/^(cross |wasm-pack |cargo .*--target[ =](?!x86_64-unknown-linux-gnu))/, { ...CROSS, stops: 'step' }],
  [/^(brew|choco|snap|nix|nix-shell|conda|mamba|micromamba) /, refusal('needs another package manager', 'step')],
];

/** Only where the workflow itself says so: a repository's scripts do these in folders of their own. */
const DIRECT: [RegExp, Refusal][] = [
  [/^git (-C \S+ )?(clone|init|checkout|switch|merge|rebase|reset|apply|stash|worktree)\s/, CHANGES_STATE],
  [
    /^(sed -i|(yarn|pnpm|bun|uv|poetry|cargo|bundle) (add|remove|up|upgrade|update|link)\s|npm (update|uninstall|link|pkg set)|cargo update|composer (require|remove)|go get (?!.*\.\/\.\.\.)|(uv )?pip3? uninstall)/,
    CHANGES_STATE,
  ],
  [/^.*(--prefer-lowest|--resolution[ =]lowest|minimal-versions)/, CHANGES_STATE],
  [
    /^(cmake (?!-E|--version)|ctest\b)/,
    refusal("configures CMake its own way, and CMake's default build and tests stand in for it", 'job'),
  ],
];

const first = (table: [RegExp, Refusal][], commands: string[]): Refusal | undefined =>
  table.find(([pattern]) => commands.some((command) => pattern.test(command)))?.[1];

export const refusalOf = (direct: string[], behind: string[]): Refusal | undefined =>
  first(DIRECT, direct) ?? first(COMMANDS, [...direct, ...behind]);

const PURPOSES: [RegExp, string][] = [
  [/\bcodeql\b/, 'is a CodeQL analysis'],
  [/\b(ci)?fuzz/, 'is fuzzing'],
  [/\b(bench|benchmarks?|perf|performance|codspeed)\b/, 'measures speed or size'],

  [
    /\b(msrv|(min|minimum|minimal|lowest|oldest) (versions?|deps|dependencies)|downstream)\b/,
    'tries other versions of the toolchain or the dependencies',
  ],
  [/\b(reproducible|miri|valgrind|sanitizers?|[atm]san|ubsan)\b/, 'repeats the build or the tests in another way'],
];

/** Why a job of this name is not run. One that may check before it publishes is judged step by step. */
export function purposeOf(workflow: string, job: string): string | undefined {
  const spaced = (name: string): string => name.toLowerCase().replace(/[\W_]/g, ' ');
  const words = spaced(job);
  if (/\b(publish|deploy|release)\b/.test(words) && !/\b(tests?|lint|ci|build|check)\b/.test(words))
    return PUBLISHES.reason;
  return PURPOSES.find(([pattern]) => pattern.test(`${spaced(workflow)} ${words}`))?.[1];
}

const ACTIONS: [RegExp, Refusal][] = [
  [/download-artifact/, refusal("needs another job's files", 'job')],
  [/codeql-action\/init/, refusal('is a CodeQL analysis', 'job')],
  [
    /setup-(graalvm|qemu|emsdk|android|ndk|miniconda|micromamba|pixi)|install-nix|nix-installer|vmactions|run-on-arch/,
    refusal('needs a toolchain that is not set up here', 'job'),
  ],
  [/^docker[/:]/, refusal('needs Docker')],
  [/postgres|mysql|mariadb|mongo|redis|elasticsearch|compose/, NEEDS_SERVER],
  [/cypress|playwright|setup-(chrome|firefox)/, NEEDS_BROWSER],
  [/codecov|coveralls|deploy|publish|pages|release/, PUBLISHES],
  [/label|comment|github-script/, refusal("needs GitHub's API")],
];

export const refusalOfAction = (name: string): Refusal =>
  first(ACTIONS, [name]) ?? refusal(`uses ${name}, which runs only on GitHub`);
