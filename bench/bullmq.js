// Adds jobs to a queue and works them off, on the server at a port of this machine. Prints the jobs a second.
import assert from 'node:assert/strict';
import { Queue, Worker } from 'bullmq';

const connection = { host: '127.0.0.1', port: Number(process.argv[1]) };
const queue = new Queue('bench', { connection });
const worker = new Worker('bench', async (job) => job.data.n * 2, { connection, concurrency: 50 });

/**
 * @param {number} count
 * @returns {Promise<void>}
 */
async function work(count) {
  const done = new Promise((resolve, reject) => {
    let left = count;
    worker.removeAllListeners('completed').on('error', reject).on('failed', (_, error) => reject(error));
    worker.on('completed', (job, result) => {
      assert.equal(result, job.data.n * 2);
      if (--left === 0) resolve();
    });
  });
  await queue.addBulk(Array.from({ length: count }, (_, n) => ({ name: 'double', data: { n }, opts: { removeOnComplete: true } })));
  await done;
}

const count = 4000;
await work(count / 4); // lets Node.js compile its hot code
const began = performance.now();
await work(count);
console.log((count * 1000) / (performance.now() - began));
await worker.close();
await queue.close();
