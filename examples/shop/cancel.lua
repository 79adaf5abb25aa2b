-- KEYS: an order.
if entry:get('status') ~= 'unpaid' then return end
entry:set('status', 'cancelled')
for _, key in ipairs(redis.call('KEYSET.QBE', 'lines', cjson.encode{order={['$eq']=entry.key}})) do
  local line = entry(key)
  redis.call('HINCRBY', 'stock:' .. line:get('sku'), 'left', line:get('quantity'))
end
