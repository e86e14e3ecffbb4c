-- One room's save. KEYS are its hash, and the place where it would be set aside.

local save, aside = KEYS[1], KEYS[2]
local action, me, is_new, kept_for, record, handover = unpack(ARGV)
local owner, was_restored = unpack(redis.call('HMGET', save, 'owner', 'restored'))
local has_record = redis.call('HEXISTS', save, 'record') == 1

if action == 'claim' then
  if not has_record then return false end
  local row = redis.call('HMGET', save, 'record', 'handover', 'failures')
  redis.call('HSET', save, 'owner', me, 'restored', 1)
  redis.call('HDEL', save, 'handover')
  return { row[1], row[2], tonumber(row[3] or 0) }
end

if action == 'put' then
  -- With no owner, Redis has lost its data, or never had any.
  if owner and owner ~= me and (has_record or is_new == '0') then return 0 end
  redis.call('HSET', save, 'owner', me, 'record', record)
  if handover then redis.call('HSET', save, 'handover', handover, 'failures', 0) end
  redis.call('EXPIRE', save, kept_for)
  return 1
end

if owner ~= me or not has_record then return 0 end
if action == 'fail' then
  redis.call('HINCRBY', save, 'failures', 1)
  return 1
end
if action == 'set aside' then redis.call('SET', aside, redis.call('HGET', save, 'record'), 'EX', kept_for) end
-- An earlier owner may only be paused. What is left here keeps it from bringing the room back.
if was_restored then redis.call('HDEL', save, 'record', 'handover', 'failures') else redis.call('DEL', save) end
return 1
