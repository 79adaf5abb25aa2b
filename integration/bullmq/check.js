// Uses BullMQ as an application would, against the server at host:port.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { FlowProducer, Queue, QueueEvents, Worker } from 'bullmq';

const [host, port] = process.argv[2].split(':');
const connection = { host, port: Number(port) };

// check runs a test on a queue of its own. Whatever it passes to keep is closed afterwards.
function check(name, body) {
  test(name, { timeout: 60_000 }, async (t) => {
    const keep = (resource) => {
      t.after(() => resource.close());
      return resource;
    };
    const work = (processor, options) => keep(new Worker(name, processor, { connection, ...options }));
    await body({ queue: keep(new Queue(name, { connection })), keep, work });
  });
}

// completed resolves to the next jobs that a worker completes.
function completed(worker, count) {
  const jobs = [];
  return new Promise((resolve, reject) => {
    worker.on('error', reject);
    worker.on('completed', (job) => jobs.push(job) === count && resolve([...jobs]));
  });
}

const names = (jobs) => jobs.map((job) => job.name);

check('results', async ({ queue, keep, work }) => {
  const events = keep(new QueueEvents(queue.name, { connection, lastEventId: '0' }));
  const data = { text: 'é\u0000😀', nested: [1.5, null, { big: 2 ** 53 - 1 }] };
  const job = await queue.add('echo', data);
  work(async (running) => {
    await running.updateProgress(50);
    return running.data;
  });
  assert.deepEqual(await job.waitUntilFinished(events), data);
  assert.equal((await queue.getJob(job.id)).progress, 50);
});

check('priorities', async ({ queue, work }) => {
  for (const [name, priority] of [['last', 2 ** 21 - 1], ['third', 5], ['fourth', 5], ['second', 1], ['first', 0]]) {
    await queue.add(name, {}, { priority });
  }
  assert.deepEqual(names(await completed(work(async () => {}), 5)), ['first', 'second', 'third', 'fourth', 'last']);
});

check('delays', async ({ queue, work }) => {
  const distant = await queue.add('distant', {}, { delay: 3_600_000 });
  await queue.add('later', {}, { delay: 300 });
  const worker = work(async () => {});
  const [later] = await completed(worker, 1);
  assert.equal(later.name, 'later');
  assert.ok(later.processedOn >= later.timestamp + 300);
  assert.equal(await distant.getState(), 'delayed');
  const promoted = completed(worker, 1);
  await distant.promote();
  assert.deepEqual(names(await promoted), ['distant']);
});

check('repeats', async ({ queue, work }) => {
  await queue.upsertJobScheduler('tick', { every: 100, limit: 3 }, { name: 'tick' });
  await queue.upsertJobScheduler('yearly', { pattern: '0 0 1 1 *' });
  const jobs = await completed(work(async () => {}), 3);
  assert.deepEqual(names(jobs), ['tick', 'tick', 'tick']);
  assert.equal(new Set(jobs.map((job) => job.id)).size, 3);
  assert.equal((await queue.getJobScheduler('yearly')).pattern, '0 0 1 1 *');
  assert.equal(await queue.removeJobScheduler('yearly'), true);
  assert.equal(await queue.getDelayedCount(), 0);
});

check('flows', async ({ queue, keep, work }) => {
  const node = (name, n, children) => ({ name, queueName: queue.name, data: { n }, children });
  await keep(new FlowProducer({ connection })).add(node('root', 1, [node('leaf', 2), node('branch', 4, [node('twig', 8)])]));
  const sum = async (job) => Object.values(await job.getChildrenValues()).reduce((a, b) => a + b, job.data.n);
  const root = (await completed(work(sum), 4)).at(-1);
  assert.deepEqual([root.name, root.returnvalue], ['root', 15]);
});

check('retries', async ({ queue, work }) => {
  const job = await queue.add('doomed', {}, { attempts: 3, backoff: { type: 'exponential', delay: 10 } });
  const worker = work(async () => {
    throw new Error('no luck');
  });
  while ((await once(worker, 'failed'))[0].attemptsMade < 3);
  assert.equal(await job.getState(), 'failed');
  assert.equal((await queue.getJob(job.id)).failedReason, 'no luck');
});

check('many', async ({ queue, work }) => {
  const count = 500;
  await queue.addBulk(Array.from({ length: count }, (_, n) => ({ name: 'n', data: { n }, opts: { removeOnComplete: 10 } })));
  const jobs = await completed(work(async () => {}, { concurrency: 20 }), count);
  assert.equal(new Set(jobs.map((job) => job.data.n)).size, count);
  assert.equal(await queue.getCompletedCount(), 10);
  await queue.obliterate();
  assert.equal(await queue.getCompletedCount(), 0);
});
