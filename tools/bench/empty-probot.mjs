// The baseline for webhooks. It has no request log, which Probot's own server would add.
import { createServer } from 'node:http';
import { Probot } from 'probot';

const { APP_ID: appId, PRIVATE_KEY: privateKey, WEBHOOK_SECRET: secret, GITHUB_API_URL: baseUrl } = process.env;
const probot = new Probot({ appId, privateKey, secret, baseUrl });
await probot.load((app) => app.on('issues.labeled', async () => {}));
const server = createServer(await probot.getNodeMiddleware({ path: '/' }));
process.on('disconnect', () => process.exit());
server.listen(0, '127.0.0.1', () => process.send(`http://127.0.0.1:${server.address().port}/`));
