-- Holds everyone back for ARGV[1] seconds, unless they already are for longer. KEYS[1] is the accounts.
local time = redis.call('TIME')
local hold_until = time[1] + time[2] / 1e6 + ARGV[1]
if hold_until > (tonumber(redis.call('HGET', KEYS[1], 'hold_until')) or 0) then
  redis.call('HSET', KEYS[1], 'hold_until', hold_until)
  redis.call('EXPIRE', KEYS[1], math.max(redis.call('TTL', KEYS[1]), math.ceil(ARGV[1]) + 60))
end
return {}
