-- Removes any client's claim and lets the next in. ARGV: any text. Returns 1 if it named a claim.
--#include grant-number.lua
--#include notify.lua
--#include queue.lua
--#include remove-claim.lua
requirePrimary()
local id, removed = ARGV[1], false
if string.match(id, '^%x+%-%d+$') then
  removed = remove(id)
  if removed then
    notify(id, id)
  end
elseif value and holders == 0 and not exclusiveHolder() and id == foreignId(value) then
  if value == true then
    return redis.error_reply('WRONGTYPE the key is no string, so it is data and not a lock')
  end
  value, removed = false, true
end
grantWaiters()
return finish(removed and 1 or 0)
