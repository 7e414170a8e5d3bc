-- Holds a lane back for ARGV[1] seconds, unless it already is for longer. With 0 it ends the hold.
-- KEYS[1] is the accounts, and ARGV[2] the field of the hold.
local most_fields = 256
local time = redis.call('TIME')
local now, length, field = time[1] + time[2] / 1e6, tonumber(ARGV[1]), ARGV[2]
if length == 0 then
  redis.call('HDEL', KEYS[1], field)
  return {}
end

-- Callers may choose the names of models, so holds that have ended go, and only so many are kept.
local fields = redis.call('HGETALL', KEYS[1])
for i = 1, #fields, 2 do
  if string.sub(fields[i], 1, 5) == 'hold:' and (tonumber(fields[i + 1]) or 0) < now then
    redis.call('HDEL', KEYS[1], fields[i])
  end
end
local held_until = tonumber(redis.call('HGET', KEYS[1], field))
local has_room = held_until or redis.call('HLEN', KEYS[1]) < most_fields
if has_room and now + length > (held_until or 0) then
  redis.call('HSET', KEYS[1], field, now + length)
  redis.call('EXPIRE', KEYS[1], math.max(redis.call('TTL', KEYS[1]), math.ceil(length) + 60))
end
return {}
