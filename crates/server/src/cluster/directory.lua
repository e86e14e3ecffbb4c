-- The cluster's directory. Redis runs a script alone, so nodes that race get one answer.
-- docs/cluster.md lists the keys. Nodes of different releases share them: their meaning never changes.
-- A room's `seats` are those that it offers to strangers. A private or locked room has 0, which no release puts in
-- an index. Its `labels` are its protocol and its meta, as labels.rs writes them.

local PREFIX = 'tickwire:1:'
local FULL = -1
-- The most rooms that one call looks at.
local PAGE = 200
-- How many of the fullest rooms with a free seat a match tries its filter on.
local MAX_SEARCHED = 2000

local action, me, my_address, first_epoch = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local lease, epoch_life = tonumber(ARGV[5]), tonumber(ARGV[6])
local ARGUMENTS = 7

local function room_key(kind, name) return PREFIX .. 'room:' .. kind .. '/' .. name end
local function index_key(kind) return PREFIX .. 'public:' .. kind end
local function node_key(node) return PREFIX .. 'node:' .. node end

-- Keeps this node alive. The epoch is lost with the claims, whether Redis was emptied or out of everyone's reach,
-- so a node that knew another epoch knows that rooms may be running unclaimed.
local function check_in()
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  local epoch = redis.call('GET', PREFIX .. 'epoch') or string.format('%.0f', now)
  redis.call('SET', PREFIX .. 'epoch', epoch, 'PX', epoch_life)
  redis.call('SET', node_key(me), my_address, 'PX', lease)
  local wait = math.min(epoch + lease - now, lease)
  if first_epoch ~= '' and first_epoch ~= epoch and wait > 0 then
    redis.call('SET', PREFIX .. 'recovering', '', 'PX', wait)
  end
  return epoch
end

-- A room whose claim and owner are both alive, or nil.
local function look_up(kind, name)
  local node, players, seats, labels =
    unpack(redis.call('HMGET', room_key(kind, name), 'node', 'players', 'seats', 'labels'))
  local address = node and redis.call('GET', node_key(node))
  if address then
    players, seats, labels = tonumber(players), tonumber(seats), labels or ''
    return { name = name, node = node, address = address, players = players, seats = seats, labels = labels }
  end
end

local function passes(room, filter)
  for label in string.gmatch(filter, '[^,]+') do
    if not string.find(room.labels, ',' .. label .. ',', 1, true) then return false end
  end
  return true
end

-- The same for a name from the index, which forgets the dead and the private as they are met.
local function look_up_indexed(kind, name)
  local room = look_up(kind, name)
  if room and room.seats > 0 then return room end
  redis.call('ZREM', index_key(kind), name)
end

local function save(kind, room, renews)
  local key, index = room_key(kind, room.name), index_key(kind)
  local players = math.min(room.players, room.seats)
  redis.call('HSET', key, 'node', room.node, 'players', players, 'seats', room.seats, 'labels', room.labels)
  if renews then redis.call('PEXPIRE', key, lease) end
  if players == 0 and not (room.seats > 0 and passes(room, 'reserved')) then
    redis.call('ZREM', index, room.name)
  else
    redis.call('ZADD', index, players < room.seats and players or FULL, room.name)
    redis.call('PEXPIRE', index, lease)
  end
end

-- Release 0.1.0 matches from an index of its own, in which a node that died may have left this name.
local function claim(kind, name, seats, labels)
  redis.call('ZREM', PREFIX .. 'rooms:' .. kind, name)
  return { name = name, node = me, address = my_address, players = 0, seats = tonumber(seats), labels = labels }
end

local function fullest_with_a_seat(kind, filter, avoided)
  -- The first nearly always serves.
  for _, count in ipairs({ 1, PAGE, MAX_SEARCHED }) do
    local names = redis.call('ZREVRANGEBYSCORE', index_key(kind), '+inf', 0, 'LIMIT', 0, count)
    for _, name in ipairs(names) do
      local room = look_up_indexed(kind, name)
      if room and not avoided[room.node] and not avoided[name] and passes(room, filter) then return room end
    end
    if #names < count then return end
  end
end

local actions = {}

-- Returns the epoch, and what a running node has sealed with its secret, if one runs.
function actions.start()
  local node, sealed = unpack(redis.call('HMGET', PREFIX .. 'witness', 'node', 'sealed'))
  local is_running = node and redis.call('EXISTS', node_key(node)) == 1
  return { check_in(), is_running and sealed or false }
end

-- Finds a room's owner, or makes this node that. The player is counted at once, so that matches which race
-- do not all take the last seat; the owner's next report puts the count right.
function actions.find()
  local kind, name, seats, labels, any_room, may_claim, arriving = unpack(ARGV, ARGUMENTS)
  local avoided = {}
  for i = ARGUMENTS + 7, #ARGV do avoided[ARGV[i]] = true end

  local room = any_room == '1' and fullest_with_a_seat(kind, labels, avoided) or look_up(kind, name)
  if not room or room.node == me then check_in() end
  if not room then
    if redis.call('EXISTS', PREFIX .. 'recovering') == 1 then return { 'recovering', '', '', '' } end
    if may_claim == '0' then return { 'unclaimed', '', '', '' } end
    room = claim(kind, name, seats, labels)
  end
  -- Only its owner puts a room in the index, since release 0.1.0 gives seats to private rooms too.
  if room.node == me or redis.call('ZSCORE', index_key(kind), room.name) then
    room.players = room.players + arriving
    -- A node with no space for the room must not keep its name from the others.
    save(kind, room, room.node == me and may_claim == '1')
  end
  return { 'found', room.name, room.node, room.address }
end

-- Renews or makes the claims of running rooms, and returns the positions of those that another node has.
-- A closed room's claim is left to lapse: giving it up could race with a join that has just been promised it.
function actions.report()
  local lost = {}
  for i = ARGUMENTS, #ARGV, 6 do
    local kind, name, players, seats, labels, holds_name = unpack(ARGV, i, i + 5)
    local room = look_up(kind, name)
    if room and room.node ~= me then
      table.insert(lost, (i - ARGUMENTS) / 6)
    elseif room or holds_name == '1' then
      room = room or claim(kind, name, seats, labels)
      room.players, room.seats, room.labels = tonumber(players), tonumber(seats), labels
      save(kind, room, holds_name == '1')
    end
  end
  return lost
end

-- The part of a renewal that is about no room. Matchmaking never meets a dead node's full rooms, so a few are
-- looked for.
function actions.renew()
  check_in()
  redis.call('HSET', PREFIX .. 'witness', 'node', me, 'sealed', ARGV[ARGUMENTS])
  redis.call('PEXPIRE', PREFIX .. 'witness', lease)
  for i = ARGUMENTS + 1, #ARGV do
    for _, name in ipairs(redis.call('ZRANDMEMBER', index_key(ARGV[i]), 20)) do look_up_indexed(ARGV[i], name) end
  end
end

function actions.list()
  local kind, filter, cursor = unpack(ARGV, ARGUMENTS)
  local next_cursor, page = unpack(redis.call('ZSCAN', index_key(kind), cursor, 'COUNT', PAGE))
  local rooms = {}
  for i = 1, #page, 2 do
    local room = look_up_indexed(kind, page[i])
    if room and passes(room, filter) then
      table.insert(rooms, { room.name, room.players, room.seats, room.labels })
    end
  end
  return { next_cursor, rooms }
end

-- Ends all of this node's claims at once.
function actions.leave()
  redis.call('DEL', node_key(me))
end

return actions[action]()
