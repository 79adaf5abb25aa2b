-- ARGV: a customer, the milliseconds that they have to pay, and then pairs of a product and a quantity.
local now = redis.call('TIME')[1]
local order = redis.call('KEYSET.ADD', 'orders', cjson.encode{customer=ARGV[1], status='unpaid', at=now})[1]
for i = 3, #ARGV, 2 do
  local sku, quantity = ARGV[i], ARGV[i + 1]
  if redis.call('HINCRBY', 'stock:' .. sku, 'left', -quantity) < 0 then
    error('out of ' .. sku) -- which undoes the order, and its other lines
  end
  redis.call('KEYSET.ADD', 'lines', cjson.encode{order=order, sku=sku, quantity=quantity})
end
redis.call('TIMER.SET', 'cancel:' .. order, 'AFTER', ARGV[2], 'RETRY', 10, 200, 'DO', 'INVOKE.TX', 'cancel', 1, order)
return order
