-- One room's save. KEYS are its hash, and the place where it would be set aside.

local save, aside = KEYS[1], KEYS[2]
local action, me, is_new, kept_for, value, handover = unpack(ARGV)
local owner, was_restored = unpack(redis.call('HMGET', save, 'owner', 'restored'))
local has_record = redis.call('HEXISTS', save, 'record') == 1

if action == 'claim' then
  if not has_record then return false end
  local row = redis.call('HMGET', save, 'record', 'handover', 'failures')
  me = string.format('%.0f', math.max(me, owner + 1))
  redis.call('HSET', save, 'owner', me, 'restored', 1)
  redis.call('HDEL', save, 'handover')
  return { row[1], row[2], tonumber(row[3] or 0), me }
end

-- A Redis that has restarted may have no owner, or an earlier one, while the room plays on.
if owner and owner ~= me then
  local may_write = is_new == '1' and not has_record or is_new == '0' and tonumber(owner) < tonumber(me)
  if not may_write then return 0 end
end

if action == 'put' then
  redis.call('HSET', save, 'owner', me, 'record', value)
  redis.call('HDEL', save, 'handover')
  if handover then redis.call('HSET', save, 'handover', handover, 'failures', 0) end
  redis.call('EXPIRE', save, kept_for)
elseif not has_record then
  return 0
elseif action == 'hand back' then
  redis.call('HSET', save, 'handover', value)
elseif action == 'fail' then
  redis.call('HINCRBY', save, 'failures', 1)
else
  if action == 'set aside' then redis.call('SET', aside, redis.call('HGET', save, 'record'), 'EX', kept_for) end
  -- An earlier owner may only be paused. What is left here keeps it from bringing the room back.
  if was_restored then redis.call('HDEL', save, 'record', 'handover', 'failures') else redis.call('DEL', save) end
end
return 1
