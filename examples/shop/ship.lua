-- KEYS: a parcel. ARGV: the token of its claim.
local order = entry:get('order')
if redis.call('KEYSET.ACK', entry.key, ARGV[1]) == 0 then return end -- it has gone to another worker
entry(order):set('status', 'shipped')
redis.call('INCR', 'shipments')
