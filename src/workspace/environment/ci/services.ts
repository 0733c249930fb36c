import type { Service } from '../../ports.ts';
import { quoted } from '../stacks/kit/shell.ts';
import { isKnown } from './expressions.ts';
import { type Outcome, optionalTool, refusal } from './outcome.ts';
import type { Container } from './schema.ts';
import { toolchain } from './tools.ts';

const nameAndTag = (image: string): string[] => image.replace(/^(docker\.io\/)?(library\/)?/, '').split(/[:@]/);

function postgres(port: string, env: Record<string, string>): Omit<Service, 'name'> {
  const user = env.POSTGRES_USER || 'postgres';
  const database = env.POSTGRES_DB || user;
  const create = `echo ${quoted(`CREATE DATABASE "${database}"`)} | postgres --single -D "$data" postgres`;
  const commands = [
    'data=$(mktemp -d)',
    `initdb -D "$data" -U ${quoted(user)} -A trust -E UTF8 --no-sync`,
    ...(database === 'postgres' ? [] : [create]),
    `exec postgres -D "$data" -p ${port} -k "$data" -F`,
  ];
  return { run: commands.join(' && '), ready: `pg_isready -h 127.0.0.1 -p ${port}` };
}

/** Redis and PostgreSQL on a fixed port are started from conda-forge's builds. */
export function readService(name: string, { image, env, ports }: Container): Outcome[] {
  if (!image) return [{ fate: 'skipped' }];
  const [program] = nameAndTag(image);
  const port = /^(\d+):\d+/.exec(ports[0] ?? '')?.[1];
  if (port && program === 'redis') {
    const service = {
      name,
      run: `redis-server --bind 127.0.0.1 --port ${port} --save ''`,
      ready: `redis-cli -p ${port} ping`,
    };
    return [optionalTool('redis-server'), { fate: 'service', service }];
  }
  if (port && program === 'postgres' && isKnown(`${env.POSTGRES_USER}${env.POSTGRES_DB}`)) {
    return [optionalTool('postgresql'), { fate: 'service', service: { name, ...postgres(port, env) } }];
  }
  return [refusal(`needs the service ${name}`, 'tests')];
}

const IMAGES = new Map(
  Object.entries({ node: 'nodejs', python: 'python', golang: 'go', ruby: 'ruby', rust: 'rust', php: 'php' }),
);

/** A language's own image is that toolchain. */
export function readContainer(image: string): Outcome {
  const [program = '', tag = ''] = nameAndTag(image);
  const name = IMAGES.get(program);
  return name ? toolchain(name, tag) : refusal(`runs in the container ${program}`, 'job');
}
