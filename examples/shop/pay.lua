-- KEYS: an order. The result is false if the payment is too late.
if entry:get('status') ~= 'unpaid' then return false end
entry:set('status', 'paid')
redis.call('TIMER.DEL', 'cancel:' .. entry.key)
redis.call('KEYSET.ADD', 'parcels', cjson.encode{order=entry.key})
return true
