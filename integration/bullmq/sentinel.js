// For each line of input, sets a key to it through Sentinel, reads it back, and prints "ok" or what went wrong.
// Usage: node sentinel.js USER PASSWORD PORT...
import { createInterface } from 'node:readline';
import { Redis } from 'ioredis';

const [username, password, ...ports] = process.argv.slice(2);
const redis = new Redis({
  name: 'any-name',
  sentinels: ports.map((port) => ({ host: '127.0.0.1', port: Number(port) })),
  sentinelUsername: username,
  sentinelPassword: password,
  username,
  password,
});
redis.on('error', () => {}); // it connects again by itself

for await (const value of createInterface({ input: process.stdin })) {
  try {
    await redis.set('ioredis', value);
    const read = await redis.get('ioredis');
    console.log(read === value ? 'ok' : `read ${read}`);
  } catch (error) {
    console.log(error.message);
  }
}
redis.disconnect();
