-- The cluster's directory. Redis runs a script alone, so nodes that race get one answer.
-- docs/cluster.md lists the keys. Nodes of different releases share them: their meaning never changes.
-- A room's `seats` are those that it offers to strangers. A private or locked room has 0, which no release puts in
-- an index. Its `labels` are its protocol and its meta, as labels.rs writes them.
--
-- Managed services refuse a key that the caller has not declared, and which are needed shows only here. So an action
-- that meets one stops and names it, and the caller declares it and calls again. Until it has all its keys, an action
-- does only what may be done twice.

local PREFIX = 'tickwire:1:'
local FULL = -1
-- The most rooms that one call looks at.
local PAGE = 200
-- How many rooms a match looks at first. One nearly always serves, but which one changes between its calls.
local FEW = 8
-- How many of the fullest rooms with a free seat a match tries its filter on.
local MAX_SEARCHED = 2000
-- How many rooms of each kind a renewal checks for a dead owner.
local SWEPT = 20

local action, me, my_address, first_epoch = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local lease, epoch_life = tonumber(ARGV[5]), tonumber(ARGV[6])
local ARGUMENTS = 7

local function room_key(kind, name) return PREFIX .. 'room:' .. kind .. '/' .. name end
local function index_key(kind) return PREFIX .. 'public:' .. kind end
local function node_key(node) return PREFIX .. 'node:' .. node end
local function old_index_key(kind) return PREFIX .. 'rooms:' .. kind end

local declared, missing_rooms, missing_others = {}, {}, {}
for _, key in ipairs(KEYS) do declared[key] = true end

local function lacks_keys() return #missing_rooms + #missing_others > 0 end

local function need(keys)
  for _, key in ipairs(keys) do
    if not declared[key] then
      declared[key] = true
      table.insert(string.find(key, PREFIX .. 'room:', 1, true) == 1 and missing_rooms or missing_others, key)
    end
  end
  if lacks_keys() then error('undeclared keys') end
end

local function call(command, key, ...)
  need({ key })
  return redis.call(command, key, ...)
end

-- Asks for these rooms' keys together, and then for their nodes', which saves a call for each.
local function need_rooms(keys)
  need(keys)
  local nodes = {}
  for _, key in ipairs(keys) do
    local node = call('HGET', key, 'node')
    if node then table.insert(nodes, node_key(node)) end
  end
  need(nodes)
end

local function need_names(kind, names)
  local keys = {}
  for i, name in ipairs(names) do keys[i] = room_key(kind, name) end
  need_rooms(keys)
  return names
end

-- Keeps this node alive. The epoch is lost with the claims, whether Redis was emptied or out of everyone's reach,
-- so a node that knew another epoch knows that rooms may be running unclaimed.
local function check_in()
  need({ PREFIX .. 'epoch', PREFIX .. 'recovering', PREFIX .. 'witness', node_key(me) })
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  local epoch = call('GET', PREFIX .. 'epoch') or string.format('%.0f', now)
  call('SET', PREFIX .. 'epoch', epoch, 'PX', epoch_life)
  call('SET', node_key(me), my_address, 'PX', lease)
  local wait = math.min(epoch + lease - now, lease)
  if first_epoch ~= '' and first_epoch ~= epoch and wait > 0 then
    call('SET', PREFIX .. 'recovering', '', 'PX', wait)
  end
  return epoch
end

-- A room whose claim and owner are both alive, or nil.
local function look_up(kind, name)
  local node, players, seats, labels =
    unpack(call('HMGET', room_key(kind, name), 'node', 'players', 'seats', 'labels'))
  local address = node and call('GET', node_key(node))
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
  call('ZREM', index_key(kind), name)
end

local function save(kind, room, renews)
  local key, index = room_key(kind, room.name), index_key(kind)
  local players = math.min(room.players, room.seats)
  call('HSET', key, 'node', room.node, 'players', players, 'seats', room.seats, 'labels', room.labels)
  if renews then call('PEXPIRE', key, lease) end
  if players == 0 and not (room.seats > 0 and passes(room, 'reserved')) then
    call('ZREM', index, room.name)
  else
    call('ZADD', index, players < room.seats and players or FULL, room.name)
    call('PEXPIRE', index, lease)
  end
end

-- Release 0.1.0 matches from an index of its own, in which a node that died may have left this name.
local function claim(kind, name, seats, labels)
  call('ZREM', old_index_key(kind), name)
  return { name = name, node = me, address = my_address, players = 0, seats = tonumber(seats), labels = labels }
end

local function fullest_with_a_seat(kind, filter, avoided)
  for _, count in ipairs({ FEW, PAGE, MAX_SEARCHED }) do
    local names = call('ZREVRANGEBYSCORE', index_key(kind), '+inf', 0, 'LIMIT', 0, count)
    for _, name in ipairs(need_names(kind, names)) do
      local room = look_up_indexed(kind, name)
      if room and not avoided[room.node] and not avoided[name] and passes(room, filter) then return room end
    end
    if #names < count then return end
  end
end

local actions = {}

-- Returns the epoch, and what a running node has sealed with its secret, if one runs.
function actions.start()
  local node, sealed = unpack(call('HMGET', PREFIX .. 'witness', 'node', 'sealed'))
  local is_running = node and call('EXISTS', node_key(node)) == 1
  return { check_in(), is_running and sealed or false }
end

-- Finds a room's owner, or makes this node that. The player is counted at once, so that matches which race
-- do not all take the last seat; the owner's next report puts the count right.
function actions.find()
  local kind, name, seats, labels, any_room, may_claim, arriving = unpack(ARGV, ARGUMENTS)
  need({ room_key(kind, name), index_key(kind), old_index_key(kind) })
  local avoided = {}
  for i = ARGUMENTS + 7, #ARGV do avoided[ARGV[i]] = true end

  local room = any_room == '1' and fullest_with_a_seat(kind, labels, avoided) or look_up(kind, name)
  if not room or room.node == me then check_in() end
  if not room then
    if call('EXISTS', PREFIX .. 'recovering') == 1 then return { 'recovering', '', '', '' } end
    if may_claim == '0' then return { 'unclaimed', '', '', '' } end
    room = claim(kind, name, seats, labels)
  end
  -- Only its owner puts a room in the index, since release 0.1.0 gives seats to private rooms too.
  if room.node == me or call('ZSCORE', index_key(kind), room.name) then
    room.players = room.players + arriving
    -- A node with no space for the room must not keep its name from the others.
    save(kind, room, room.node == me and may_claim == '1')
  end
  return { 'found', room.name, room.node, room.address }
end

-- Renews or makes the claims of running rooms, and returns the positions of those that another node has.
-- A closed room's claim is left to lapse: giving it up could race with a join that has just been promised it.
function actions.report()
  local lost, keys = {}, {}
  for i = ARGUMENTS, #ARGV, 6 do table.insert(keys, room_key(ARGV[i], ARGV[i + 1])) end
  need_rooms(keys)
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
  call('HSET', PREFIX .. 'witness', 'node', me, 'sealed', ARGV[ARGUMENTS])
  call('PEXPIRE', PREFIX .. 'witness', lease)
  for i = ARGUMENTS + 2, #ARGV do
    local kind = ARGV[i]
    local first = ARGV[ARGUMENTS + 1] % math.max(call('ZCARD', index_key(kind)) - SWEPT + 1, 1)
    local names = call('ZRANGE', index_key(kind), first, first + SWEPT - 1)
    for _, name in ipairs(need_names(kind, names)) do look_up_indexed(kind, name) end
  end
end

function actions.list()
  local kind, filter, cursor = unpack(ARGV, ARGUMENTS)
  local next_cursor, page = unpack(call('ZSCAN', index_key(kind), cursor, 'COUNT', PAGE))
  local names, rooms = {}, {}
  for i = 1, #page, 2 do table.insert(names, page[i]) end
  for _, name in ipairs(need_names(kind, names)) do
    local room = look_up_indexed(kind, name)
    if room and passes(room, filter) then
      table.insert(rooms, { room.name, room.players, room.seats, room.labels })
    end
  end
  return { next_cursor, rooms }
end

-- Ends all of this node's claims at once.
function actions.leave()
  call('DEL', node_key(me))
end

local is_done, result = pcall(actions[action])
if not is_done and not lacks_keys() then error(result) end
return { missing_rooms, missing_others, is_done and result or false }
