-- Books the turns of some attempts of one size, or of none. Times are seconds on the server's clock.
-- The sums are those of Bucket in pace/internal/engine.
-- KEYS: the accounts, the members.
-- ARGV: member, low, patience, waited, count, the field of the hold; then rate, size, elastic, cost
-- and refund for each dimension.
-- Returns: the turns granted now, whether one more is booked, the wait for it and the rest of the hold
-- in microseconds, the end of the hold in milliseconds, and the number of members.
local member_life, yield_margin, longest_yield, dwarfs = 10, 0.1, 5, 4
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6
local low, patience, waited, count = ARGV[2] == '1', tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])

local function read(...)
  local values = redis.call('HMGET', KEYS[1], ...)
  for i = 1, #values do
    values[i] = tonumber(values[i]) or 0
  end
  return unpack(values)
end

local at, normal_until, all_held_until, lane_held_until = read('at', 'normal_until', 'hold_until', ARGV[6])
local held_until = math.max(all_held_until, lane_held_until)
local held = math.max(0, held_until - now)

local buckets = {}
for d, name in ipairs({ 'requests', 'tokens', 'input_tokens', 'output_tokens' }) do
  local i = 5 * d + 2
  local b = { rate = tonumber(ARGV[i]), size = tonumber(ARGV[i + 1]), elastic = ARGV[i + 2] == '1' }
  if b.rate > 0 then
    local spent, loan, lent_to = read(name, name .. ':loan', name .. ':lent_to')
    local refund = tonumber(ARGV[i + 4])
    if refund > b.size then -- only a request that took a loan can leave so much unused
      loan = math.max(0, loan - refund)
    end
    b.spent = math.max(0, math.max(0, spent - b.rate * math.max(0, now - at)) - refund)
    b.cost, b.loan, b.lent_to = tonumber(ARGV[i + 3]), math.min(loan, b.spent), lent_to
    buckets[name] = b
  end
end

local function passes_loan(b)
  return b.loan > 0 and b.cost * dwarfs <= b.lent_to
end

local function next_wait()
  local wait = 0
  for _, b in pairs(buckets) do
    local owed = b.spent - (passes_loan(b) and b.loan or 0)
    wait = math.max(wait, (owed + math.min(b.cost, b.size) - b.size) / b.rate)
  end
  return wait < 1e-9 and 0 or wait
end

local function take()
  for _, b in pairs(buckets) do
    if b.elastic and b.cost > b.size and not passes_loan(b) then
      b.loan, b.lent_to = b.loan + b.cost, b.cost
    end
    b.spent = b.spent + b.cost
  end
end

local granted, booked, wait = 0, false, 0
if count > 0 and low and normal_until > now then
  wait = math.max(next_wait(), normal_until - now)
elseif count > 0 then
  while granted < count and next_wait() == 0 do
    take()
    granted = granted + 1
  end
  wait = granted < count and next_wait() or 0
  booked = wait > 0 and wait < patience
  if booked then
    take()
  end
  if not low and wait + waited > 0 then
    -- A normal call had to wait, so low ones stand back until the next has had time to ask.
    normal_until = math.max(normal_until, now + math.min(wait + waited, longest_yield) + yield_margin)
  end
end

-- A quota with no limits has nothing to store, and nothing to divide among members.
local members = 0
if next(buckets) then
  local life = 0
  redis.call('HSET', KEYS[1], 'at', now, 'normal_until', normal_until)
  for name, b in pairs(buckets) do
    redis.call('HSET', KEYS[1], name, b.spent, name .. ':loan', b.loan, name .. ':lent_to', b.lent_to)
    life = math.max(life, b.spent / b.rate)
  end
  life = math.max(redis.call('TTL', KEYS[1]), math.ceil(life) + 60)
  redis.call('EXPIRE', KEYS[1], life)

  -- A member stays one while it waits.
  redis.call('ZADD', KEYS[2], now + wait + member_life, ARGV[1])
  redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', now)
  redis.call('EXPIRE', KEYS[2], life)
  members = redis.call('ZCARD', KEYS[2])
end
return { granted, booked and 1 or 0, math.ceil(wait * 1e6), math.ceil(held * 1e6), math.floor(held_until * 1e3), members }
