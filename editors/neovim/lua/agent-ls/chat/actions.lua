-- What can be done with the conversation in view, besides writing to it.
local conversation = require('agent-ls.chat.conversation')
local server = require('agent-ls.server')
local util = require('agent-ls.util')

local M = {}

--- Leaves plan mode for the user's default, and asks for the plan to be carried out.
function M.go_ahead()
  local c, mode = conversation.current, conversation.default_mode()
  if c.turn or not c.planning then
    return util.notify('The conversation does not end in a plan.')
  end
  c.mode, c.editing = mode ~= 'plan' and mode or 'agent', nil
  conversation.send('Go ahead with the plan.')
end

--- Goes on with a turn that broke off. In an empty chat, that is the workspace's latest.
---@async
function M.continue()
  local c, switch = conversation.current, require('agent-ls.chat.switch')
  c = not (c.id or c.turn) and switch.latest() or c
  if c.turn or not (c.ending and c.ending.canResume) then
    return util.notify(c.turn and 'A turn is running.' or 'There is nothing to continue.')
  end
  switch.show(c)
  conversation.start(c, { resume = true })
end

--- Answers the last message anew. A turn that failed goes on from where it broke, so that its work is not lost.
---@async
function M.retry()
  local c = conversation.current
  if c.turn or not c.last then
    util.notify(c.turn and 'A turn is running.' or 'There is nothing to retry.')
  elseif c.ending and c.ending.canResume and c.ending.stopReason == 'error' then
    M.continue()
  else
    conversation.start(c, { message = c.last.message, replaceTurnId = c.last.turnId, reuseContext = true })
  end
end

---@async
function M.compact()
  local c = conversation.current
  if not c.id then
    return util.notify('There is nothing to compact.')
  end
  util.notify('Compacting…')
  server.request('agent/compact', { conversationId = c.id })
  c.usage = require('agent-ls.chat.switch').read(c.id).usage
  require('agent-ls.status').redraw()
  util.notify('The conversation is compacted.')
end

--- Stops the conversation in view, or else the inline edits, or gives up editing a message.
---@return boolean stopped
function M.stop()
  local c, turns = conversation.current, require('agent-ls.turn')
  if c.editing and not c.turn then
    c.editing = nil
    require('agent-ls.status').redraw()
    return true
  end
  return turns.stop(function(turn)
    return turn == c.turn or not c.turn and turn.inline
  end)
end

return M
