// For each line of input, sets some keys to it through ioredis's Cluster, reads them back, and prints the outcome.
import assert from 'node:assert/strict';
import { createInterface } from 'node:readline';
import { Cluster } from 'ioredis';

const [port, password, count] = process.argv.slice(2);
const cluster = new Cluster([{ host: '127.0.0.1', port: Number(port) }], { redisOptions: { password } });
cluster.on('error', () => {}); // a member is killed
const keys = Array.from({ length: Number(count) }, (_, i) => `ioredis:${i}`);

for await (const value of createInterface(process.stdin)) {
  try {
    await Promise.all(keys.map(async (key) => {
      await cluster.set(key, value);
      assert.equal(await cluster.get(key), value);
    }));
    console.log('ok');
  } catch (error) {
    console.log(JSON.stringify(String(error)));
  }
}
cluster.disconnect();
