// Uses LangChain's vector stores as an application would, against the server at host:port.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { FluentRedisVectorStore, Geo, Num, RedisVectorStore, Tag, Text } from '@langchain/redis';
import { createClient } from 'redis';

const redisClient = await createClient({ url: `redis://${process.argv[2]}` }).connect();
after(() => redisClient.quit());

// A text's vector counts each of three words.
const embed = (text) => ['sea', 'hill', 'town'].map((word) => text.split(word).length - 1);
const embeddings = { embedQuery: async (text) => embed(text), embedDocuments: async (texts) => texts.map(embed) };
const documents = [
  { pageContent: 'sea', metadata: { kind: 'beach', stars: 3, note: 'quiet sand', at: [5, 60] } },
  { pageContent: 'sea sea town', metadata: { kind: 'port-city', stars: 5, note: 'busy ferries', at: [5.01, 60] } },
  { pageContent: 'hill', metadata: { kind: 'peak', stars: 4, note: 'quiet paths uphill', at: [9, 62] } },
];
const texts = (found) => found.map((document) => document.pageContent);

for (const ALGORITHM of ['HNSW', 'FLAT']) {
  test(`RedisVectorStore, ${ALGORITHM}`, async () => {
    const customSchema = { kind: { type: 'TAG' }, stars: { type: 'NUMERIC' } };
    const store = await RedisVectorStore.fromDocuments(documents, embeddings, {
      redisClient, indexName: `plain${ALGORITHM}`, indexOptions: { ALGORITHM, DISTANCE_METRIC: 'COSINE' }, customSchema,
    });
    const scored = await store.similaritySearchWithScore('sea', 2);
    assert.deepEqual(scored.map(([document]) => document.metadata), [documents[0].metadata, documents[1].metadata]);
    assert.ok(Math.abs(scored[1][1] - (1 - 2 / Math.sqrt(5))) < 1e-6, `the distance is ${scored[1][1]}`);
    assert.deepEqual(texts(await store.similaritySearch('sea', 2, ['paths'])), ['hill']);
    const filtered = await store.similaritySearchVectorWithScoreAndMetadata(embed('sea'), 3, { stars: { min: 4 } });
    assert.deepEqual(texts(filtered.map(([document]) => document)), ['sea sea town', 'hill']);

    await store.addDocuments([{ pageContent: 'town', metadata: {} }]); // its key follows from the count in FT.INFO
    await store.delete({ ids: ['0'] });
    assert.deepEqual(texts(await store.asRetriever(9).invoke('town town sea')), ['town', 'sea sea town', 'hill']);
    await store.delete({ deleteAll: true });
    assert.equal(await store.checkIndexExists(), false);
    assert.deepEqual(await redisClient.keys(`doc:plain${ALGORITHM}:*`), []);
  });
}

test('FluentRedisVectorStore', async () => {
  const customSchema = [{ name: 'kind', type: 'tag' }, { name: 'stars', type: 'numeric' }, { name: 'note', type: 'text' }, { name: 'at', type: 'geo' }];
  const store = await FluentRedisVectorStore.fromDocuments(documents, embeddings, { redisClient, indexName: 'fluent', customSchema });
  for (const [filter, want] of [
    [undefined, ['sea', 'sea sea town', 'hill']],
    [Tag('kind').eq(['peak', 'port-city']), ['sea sea town', 'hill']],
    [Tag('kind').ne('beach').and(Num('stars').lt(5)), ['hill']],
    [Text('note').match('quiet').or(Num('stars').eq(5)), ['sea', 'sea sea town', 'hill']],
    [Text('note').eq('quiet sand'), ['sea']],
    [Text('note').wildcard('fer*'), ['sea sea town']],
    [Geo('at').within(5, 60, 10, 'km'), ['sea', 'sea sea town']],
  ]) {
    assert.deepEqual(texts(await store.similaritySearch('sea', 3, filter)), want, String(filter));
  }
});
