// Uses redis-om as an application would, on hashes and on documents, against the server at host:port.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { createClient } from 'redis';
import { EntityId, Repository, Schema } from 'redis-om';

const client = await createClient({ url: `redis://${process.argv[2]}` }).connect();
after(() => client.quit());

const fields = {
  name: { type: 'string' },
  about: { type: 'text', sortable: true },
  beds: { type: 'number', sortable: true },
  open: { type: 'boolean' },
  built: { type: 'date', sortable: true },
  place: { type: 'point' },
  offers: { type: 'string[]' },
};
const huts = {
  a: { name: 'Top Hut', about: 'Walkers sleep above the lake', beds: 12, open: true, built: new Date('1931-05-01'), place: { longitude: 8.5, latitude: 61.5 }, offers: ['sauna', 'soup'] },
  b: { name: 'shore-1', about: 'A lake house for walking and rowing', beds: 40, open: false, built: new Date('1988-01-01'), place: { longitude: 8.51, latitude: 61.5 }, offers: ['boats'] },
  c: { name: 'Pass', about: 'Shelter from the wind', beds: 4, open: true, built: new Date('2004-09-09'), place: { longitude: 15, latitude: 68 }, offers: ['soup'] },
};

for (const dataStructure of ['HASH', 'JSON']) {
  test(dataStructure, async () => {
    const repository = new Repository(new Schema(`hut${dataStructure}`, fields, { dataStructure }), client);
    await repository.createIndex();
    await repository.createIndex();
    for (const [id, hut] of Object.entries(huts)) await repository.save(id, hut);
    const where = (field) => repository.search().where(field);
    const expect = async (search, ids) => assert.equal((await search.return.all({ pageSize: 2 })).map((hut) => hut[EntityId]).sort().join(''), ids);

    await expect(repository.search(), 'abc');
    await expect(where('name').eq('top hut'), 'a');
    await expect(where('name').eq('shore-1'), 'b');
    await expect(where('name').not.eq('Pass'), 'ab');
    await expect(where('about').matches('walk'), 'b');
    await expect(where('about').matches('walk*'), 'ab');
    await expect(where('about').matchesExactly('lake house'), 'b');
    await expect(where('about').matches('sheltor', { fuzzyMatching: true, levenshteinDistance: 1 }), 'c');
    await expect(where('beds').gt(4).and('open').is.true(), 'a');
    await expect(where('beds').between(4, 12).or('offers').contains('boats'), 'abc');
    await expect(where('offers').containsOneOf('sauna', 'boats'), 'ab');
    await expect(where('built').before(new Date('1950-01-01')), 'a');
    await expect(where('place').inRadius((circle) => circle.origin(8.5, 61.5).radius(2).kilometers), 'ab');
    await expect(repository.searchRaw('@beds:[(4 +inf] -@offers:{boats}'), 'a');
    assert.equal(await where('offers').contains('soup').return.count(), 2);
    assert.deepEqual(await repository.search().sortDescending('beds').return.allIds(), ['b', 'a', 'c']);
    assert.deepEqual(Object.fromEntries(Object.entries(await repository.search().return.min('built'))), huts.a);

    await repository.save('c', { ...huts.c, beds: 50 });
    await repository.remove('b');
    await expect(where('beds').gte(40), 'c');

    const changed = new Repository(new Schema(`hut${dataStructure}`, { ...fields, name: { type: 'text' } }, { dataStructure }), client);
    await changed.createIndex();
    await expect(changed.search().where('name').matches('top'), 'a');
    await changed.dropIndex();
    await changed.dropIndex();
    await assert.rejects(changed.search().return.count(), /no such index/);
  });
}
