-- Frees an exclusive holder through the lock key alone, while its slot migrates. Waiters find the
-- lock free at their next check. ARGV: id. Returns 1 if it held the lock.
--#include format.lua
local value = readLock(KEYS[1])
if type(value) == 'string' and string.match(value, HOLDER_FORMAT) == ARGV[1] then
  return redis.call('DEL', KEYS[1])
end
return 0
