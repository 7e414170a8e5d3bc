-- Books the turn of one attempt. Times are seconds on the server's clock.
-- KEYS: the accounts, the members.
-- ARGV: member, low, patience, waited; then rate, size, cost and refund for each dimension.
-- Returns: booked, held, the wait in microseconds, the number of members.
local member_life, yield_margin, longest_yield = 10, 0.1, 5
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6
local low, patience, waited = ARGV[2] == '1', tonumber(ARGV[3]), tonumber(ARGV[4])
local names = { 'requests', 'tokens', 'input_tokens', 'output_tokens' }
local state = redis.call('HMGET', KEYS[1], 'at', 'hold_until', 'normal_until', unpack(names))
local elapsed = math.max(0, now - (tonumber(state[1]) or now))
local held = math.max(0, (tonumber(state[2]) or 0) - now)
local normal_until = tonumber(state[3]) or 0

local wait, buckets = 0, {}
for d, name in ipairs(names) do
  local rate, size, cost, refund = tonumber(ARGV[4 * d + 1]), tonumber(ARGV[4 * d + 2]), tonumber(ARGV[4 * d + 3]), tonumber(ARGV[4 * d + 4])
  if rate > 0 then
    local spent = math.max(0, math.max(0, (tonumber(state[3 + d]) or 0) - rate * elapsed) - refund)
    buckets[name] = { rate = rate, spent = spent, cost = cost }
    wait = math.max(wait, (spent + math.min(cost, size) - size) / rate)
  end
end

local yields = low and normal_until > now
local booked = held == 0 and not yields and (wait == 0 or wait < patience)
if held > 0 then
  wait = held
elseif yields then
  wait = math.max(wait, normal_until - now)
elseif not low and wait + waited > 0 then
  -- A normal call had to wait, so low ones stand back until the next has had time to ask.
  normal_until = math.max(normal_until, now + math.min(wait + waited, longest_yield) + yield_margin)
end

local fields, life = { 'at', now, 'normal_until', normal_until }, held
for name, bucket in pairs(buckets) do
  local spent = bucket.spent + (booked and bucket.cost or 0)
  fields[#fields + 1], fields[#fields + 2] = name, spent
  life = math.max(life, spent / bucket.rate)
end
redis.call('HSET', KEYS[1], unpack(fields))
redis.call('EXPIRE', KEYS[1], math.ceil(life) + 60)

-- A member stays one while it waits.
redis.call('ZADD', KEYS[2], now + wait + member_life, ARGV[1])
redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', now)
redis.call('EXPIRE', KEYS[2], math.ceil(life) + 60)
return { booked and 1 or 0, held > 0 and 1 or 0, math.ceil(wait * 1e6), redis.call('ZCARD', KEYS[2]) }
