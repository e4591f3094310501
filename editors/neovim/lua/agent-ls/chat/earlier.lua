-- Going back to an earlier message: to send it again in other words, or to undo its files as well.
local conversation = require('agent-ls.chat.conversation')
local input = require('agent-ls.chat.input')
local switch = require('agent-ls.chat.switch')
local undo = require('agent-ls.review.undo')
local util = require('agent-ls.util')

local M = {}

--- The message that the chat's cursor is in, or else the one that the user picks.
---@async
---@param prompt string
---@return agent-ls.Event? start
local function choose(prompt)
  local function has_message(event)
    return event.type == 'start' and not event.resumed
  end
  local here = require('agent-ls.chat.transcript').turn_at_cursor(has_message)
  if here then
    return here
  end
  local starts = vim.iter(vim.tbl_filter(has_message, conversation.current.events)):rev():totable()
  return util.pick(starts, prompt, 'This conversation has no messages yet.', function(start)
    return start.message or ''
  end)
end

---@param start agent-ls.Event
local function draft(start)
  conversation.current.editing = { turnId = assert(start.turnId), attachments = util.list(start.attachments) }
  input.restore(start.message or '')
  require('agent-ls.chat.window').focus()
end

--- Puts a message in the input. Sending it replaces its turn and the later ones, and leaves the files.
---@async
function M.edit()
  if conversation.current.turn then
    return util.notify('A turn is running. Stop it first.')
  end
  local start = choose('Edit a message')
  if start then
    draft(start)
  end
end

---@async
function M.rewind()
  local c, start = conversation.current, choose('Go back to before')
  if not start then
    return
  end
  local title = ('Go back to before "%s"'):format(util.cut(util.one_line(start.message or ''), 30))
  if undo.preview(title, 'agent/rewind', { conversationId = c.id, turnId = start.turnId }) then
    -- The turn that was running must have ended before its conversation is replaced.
    util.poll(2000, function()
      return not c.turn
    end)
    switch.show(switch.read(assert(c.id)))
    draft(start)
  end
end

return M
