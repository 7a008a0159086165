-- Reads or writes a value unless a newer token was seen. ARGV: token, and the value to write if any.
-- Returns {the newest token seen, the value if it was read}.
-- Tokens have 63 bits and Lua's numbers 53, so they are compared as digits.
local token, seen = ARGV[1], redis.call('HGET', KEYS[1], 'token')
if seen and (#seen > #token or (#seen == #token and seen > token)) then
  return {seen}
elseif ARGV[2] then
  redis.call('HSET', KEYS[1], 'token', token, 'value', ARGV[2])
  return {token}
end
redis.call('HSET', KEYS[1], 'token', token)
return {token, redis.call('HGET', KEYS[1], 'value') or nil}
