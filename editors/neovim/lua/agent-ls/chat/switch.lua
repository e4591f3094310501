-- Which conversation the chat shows. The others go on working out of sight.
local conversation = require('agent-ls.chat.conversation')
local render = require('agent-ls.chat.render')
local server = require('agent-ls.server')
local util = require('agent-ls.util')

local M = {}

--- Those that work, or have ended unseen.
---@type agent-ls.Conversation[]
M.others = {}

---@param c agent-ls.Conversation
function M.show(c)
  M.others = vim.tbl_filter(function(other)
    return other ~= c and (other.turn or other.unseen)
  end, vim.list_extend(M.others, { conversation.current }))
  conversation.current, c.unseen = c, nil
  conversation.redraw()
  conversation.reclaim(c)
end

--- The choices on the screen count, and not those that a command once left on a conversation.
---@return agent-ls.Conversation
local function blank()
  local c = conversation.current
  return { events = {}, steering = {}, model = c.model, effort = c.effort, mode = c.mode }
end

function M.new()
  M.show(blank())
end

---@param id string?
---@return agent-ls.Conversation?
function M.find(id)
  return id and vim.iter({ conversation.current, unpack(M.others) }):find(function(c)
    return c.id == id
  end)
end

---@async
---@param id string
---@return agent-ls.Conversation
function M.read(id)
  local events = util.list(server.request('agent/getConversation', { conversationId = id }).events)
  local c = blank()
  for _, event in ipairs(events) do
    conversation.add(c, event)
  end
  c.id = id
  return c
end

--- The workspace's latest conversation, unless it is running somewhere.
---@async
---@return agent-ls.Conversation?
function M.latest()
  ---@type table?
  local row = util.list(server.request('agent/listConversations').conversations)[1]
  return row and not row.running and M.read(row.conversationId) or nil
end

--- Learns which model would answer, and shows what stands in the way, or a turn that was cut short.
function M.greet()
  util.async(function()
    local c = conversation.current
    local ok, result = pcall(server.request, 'agent/status')
    conversation.defaults = ok and result or conversation.defaults
    local latest = ok and not (c.turn or c.id) and M.latest()
    if c ~= conversation.current or c.turn or c.id then
      return require('agent-ls.status').redraw()
    end
    c.events, c.ending = {}, nil
    if not (ok and (c.model or result.model ~= '')) then
      c.ending = ok and { type = 'done', reason = 'noModel' } or nil
      local message = ok and table.concat(util.list(result.problems), '\n') or result
      c.events[1] = { type = 'notice', level = 'warning', message = message }
    end
    conversation.redraw()
    if not c.events[1] and latest and latest.ending and latest.ending.interrupted then
      render.offer(('Continue "%s"'):format(util.cut(latest.title, 30)), 'continue')
    end
  end)
end

return M
