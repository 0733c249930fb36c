/** The part of the agent that touches files. Names in `list` and `contents` are bytes, as Latin-1. */
export const FILES_SCRIPT = `
class Refusal extends Error {}

function resolveInside(name) {
  const missing = [];
  let existing = path.join(config.root, name);
  while (!attempt(() => fs.lstatSync(existing))) {
    missing.unshift(path.basename(existing));
    existing = path.dirname(existing);
  }
  const real = attempt(() => fs.realpathSync.native(existing));
  if (!real) throw new Refusal('dangling');
  if (!(real + '/').startsWith(config.root + '/')) throw new Refusal('outside');
  return path.join(real, ...missing);
}

// Without O_NONBLOCK, opening a named pipe would wait for ever.
function withPlainFile(file, flags, use) {
  const fd = fs.openSync(file, flags | O_NOFOLLOW | O_NONBLOCK);
  try {
    const stat = fs.fstatSync(fd);
    if (!stat.isFile()) throw new Refusal(stat.isDirectory() ? 'EISDIR' : 'ENXIO');
    return use(fd, stat);
  } finally {
    fs.closeSync(fd);
  }
}

const readPlainFile = (file, limit) =>
  withPlainFile(file, O_RDONLY, (fd, { size }) => {
    if (size > limit) throw new Refusal('EFBIG');
    return fs.readFileSync(fd);
  });

const read = ({ name, limit }) => readPlainFile(resolveInside(name), limit);

function write({ name, content }) {
  const file = resolveInside(name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  withPlainFile(file, O_WRONLY | O_CREAT | O_TRUNC, (fd) => fs.writeFileSync(fd, content));
}

const bytePath = (name) => Buffer.concat([Buffer.from(config.root + '/'), Buffer.from(name, 'latin1')]);

// What a running server removes meanwhile is simply not there. What its owner locked is unlocked.
function ifPresent(file, mode, use) {
  try {
    return use();
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return undefined;
    if (error.code !== 'EACCES') throw error;
    fs.chmodSync(file, fs.lstatSync(file).mode | mode);
    return use();
  }
}

function list({ folders }) {
  const entries = [];
  for (const folder of folders) {
    const dir = bytePath(folder);
    for (const base of ifPresent(dir, 0o500, () => fs.readdirSync(dir, 'latin1')) ?? []) {
      const name = folder + base;
      const stat = ifPresent(dir, 0o500, () => fs.lstatSync(bytePath(name)));
      if (!stat) continue;
      if (stat.isFile() || stat.isDirectory() || stat.isSymbolicLink()) {
        entries.push([name, stat.mode, stat.size, stat.ctimeMs, stat.ino]);
      } else if (base === '.gitignore' || base === '.gitattributes') {
        // Git would wait for ever on a named pipe.
        fs.unlinkSync(bytePath(name));
      }
    }
  }
  return entries;
}

const contents = ({ names, limit }) =>
  names.map(bytePath).map((file) =>
    ifPresent(file, 0o400, () =>
      fs.lstatSync(file).isSymbolicLink() ? fs.readlinkSync(file, 'buffer') : readPlainFile(file, limit),
    ),
  );
`;
