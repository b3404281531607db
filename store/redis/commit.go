package redis

import (
	"context"
	"fmt"

	goredis "github.com/redis/go-redis/v9"

	"github.com/argseal/argseal/store/internal/backend"
)

// commitScript takes the plans of one or more shards. It checks each plan's reads and
// its deadline, and makes the writes of those that pass. rescueScript is the same for
// work that may go beyond maxmemory.
//
//	KEYS: the node's mark, and then each plan's keys
//	ARGV: clock, commit number, wake channel, the node's name, and then each plan's arguments
//
// [plan.appendTo] lists a plan's keys and arguments. The script answers Redis's time,
// and then one of these for each plan:
//
//	{committed, the shard's count of commits}
//	{turnedDown, its count of events, then (key, record) for each wrong guess}
//	{stampChanged}
//
// The mark holds the number of the node's last commit and its outcomes, so that every
// copy of a commit ends as the first did. A copy is answered with the outcomes alone.
// The mark is always written, so that the WAIT which follows covers what was read or written.
var commitScript, rescueScript = goredis.NewScript(luaCommit), goredis.NewScript(evenWhenFull + luaCommit)

// These are a plan's outcomes.
const (
	turnedDown   = 0
	committed    = 1
	stampChanged = 2
)

// luaConstants gives the script the numbers that it shares with this package.
var luaConstants = fmt.Sprintf("local turnedDown, committed, stampChanged, checks = %d, %d, %d, %d",
	turnedDown, committed, stampChanged, checks)

var luaCommit = luaClock + luaServer + luaConstants + `
local reply = {micros}

local mark = redis.call('GET', KEYS[1]) or '0:'
local last, outcomes = string.match(mark, '(%d+):(%d*)')
if tonumber(last) >= tonumber(ARGV[2]) then
  redis.call('SET', KEYS[1], mark, 'PX', '600000')
  for outcome in string.gmatch(last == ARGV[2] and outcomes or '', '%d') do
    reply[#reply + 1] = {tonumber(outcome)}
  end
  return reply
end

-- versionOf is the same as stored.version.
local function versionOf(record)
  if record and #record >= 8 then
    return string.sub(record, 1, 8)
  end
  return string.sub((record or '') .. '\0\0\0\0\0\0\0\0', 1, 8)
end

-- addWrongGuesses compares the records from KEYS[first] on with 8 bytes of versions each.
local function addWrongGuesses(answer, first, versions)
  local count = #versions / 8
  for done = 0, count - 1, 500 do
    local records = redis.call('MGET', unpack(KEYS, first + done, first + math.min(done + 500, count) - 1))
    for i = 1, #records do
      local place = done + i
      if versionOf(records[i]) ~= string.sub(versions, 8 * place - 7, 8 * place) then
        answer[#answer + 1] = KEYS[first + place - 1]
        answer[#answer + 1] = records[i] or ''
      end
    end
  end
end

local function write(key, arg, lastArg)
  while arg <= lastArg do
    local stop = arg + 1 + ARGV[arg]
    redis.call(ARGV[arg + 1], KEYS[key], unpack(ARGV, arg + 2, stop))
    key, arg = key + 1, stop + 1
  end
end

local wakes = ''
local function try(key, arg, lastArg)
  local stamp, stampServer, knownCommits, earliest, deadline, knownEvents, appended, versions, wake =
    unpack(ARGV, arg, arg + checks - 1)
  local state = redis.call('HMGET', KEYS[key], 'stamp', 'commits', '` + eventsField + `')
  local commits, events = tonumber(state[2]) or 0, tonumber(state[3]) or 0
  if state[1] ~= stamp or server ~= stampServer or commits < tonumber(knownCommits) then
    return {stampChanged}
  end
  local refusal = {turnedDown, events}
  addWrongGuesses(refusal, key + 1, versions)
  local miscounted = appended ~= '0' and tonumber(knownEvents) ~= events
  if #refusal > 2 or miscounted or now >= tonumber(deadline) or now < tonumber(earliest) then
    return refusal
  end
  write(key + 1 + #versions / 8, arg + checks, lastArg)
  redis.call('HSET', KEYS[key],
    'commits', string.format('%d', commits + 1), '` + eventsField + `', string.format('%d', events + appended))
  wakes = wakes .. wake
  return {committed, commits + 1}
end

mark = ARGV[2] .. ':'
local key, arg = 2, 5
while arg <= #ARGV do
  local lastArg = arg + 1 + ARGV[arg + 1]
  local answer = try(key, arg + 2, lastArg)
  reply[#reply + 1] = answer
  mark = mark .. string.char(48 + answer[1])
  key, arg = key + ARGV[arg], lastArg + 1
end
redis.call('SET', KEYS[1], mark, 'PX', '600000')
if wakes ~= '' then
  redis.pcall('PUBLISH', ARGV[3], ARGV[4] .. wakes)
end
return reply`

// addCommit adds to a pipeline the script for the plans of some groups.
func (l *lane) addCommit(pipe goredis.Pipeliner, script *goredis.Script, number int64, groups []*group) *goredis.Cmd {
	d := l.db
	keyCount, argCount := 1, 4
	for _, g := range groups {
		keys, args := g.Plan.size()
		keyCount += keys
		argCount += 2 + args
	}
	keys := append(make([]string, 0, keyCount), d.key(l.shard, "commit:"+d.node))
	args := append(make([]any, 0, argCount), d.clockArg(), number, d.channel, backend.Pack(nil, d.node))
	for _, g := range groups {
		keys, args = g.Plan.appendTo(keys, args)
	}
	return script.EvalSha(context.Background(), pipe, keys, args...)
}
