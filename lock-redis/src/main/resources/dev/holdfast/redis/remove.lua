-- Removes the caller's claim and lets the next in. ARGV: id. Returns 1 if the claim held the lock.
if redis.call('EXISTS', KEYS[2]) == 0 then
  local value = redis.pcall('GET', KEYS[1])
  if type(value) == 'string' and string.sub(value, 1, #ARGV[1] + 1) == ARGV[1] .. ' ' then
    return redis.call('DEL', KEYS[1])
  end
end

--#include grant-number.lua
--#include queue.lua
--#include remove-claim.lua
local alive, granted = remove(ARGV[1])
if not alive then
  requirePrimary()
end
grantWaiters()
return finish(alive and granted and 1 or 0)
