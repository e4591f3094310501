local conversation = require('agent-ls.chat.conversation')
local server = require('agent-ls.server')
local status = require('agent-ls.status')
local switch = require('agent-ls.chat.switch')
local util = require('agent-ls.util')

local M = {}

local MODES = {
  agent = 'asks before it edits or runs',
  autoEdit = 'edits unasked, asks before commands',
  auto = 'edits and runs in the sandbox unasked',
  plan = 'only looks',
}

---@async
---@param id string Empty to ask.
function M.model(id)
  local c = conversation.current
  if id == '' then
    local result = server.request('agent/listModels')
    local problems = table.concat(util.list(result.problems), '\n')
    if problems ~= '' then
      util.warn(problems)
    end
    local model = util.pick(result.models, 'Model', 'No model is set up. Run :Agent setup.', function(model)
      return model.id .. (model.default and ' (default)' or '')
    end)
    if model then
      c.model, c.effort = model.id, vim.list_contains(util.list(model.efforts), c.effort) and c.effort or nil
    end
  else
    c.model = id
  end
  status.redraw()
end

---@async
---@param effort string Empty to ask.
function M.effort(effort)
  local c = conversation.current
  if effort == '' then
    local id, defaults = conversation.model(), server.request('agent/status')
    local model = (id == '' or id == defaults.model) and defaults
      or vim.iter(util.list(server.request('agent/listModels').models)):find(function(model)
        return model.id == id
      end)
    local efforts = model and util.list(model.efforts)[1] and { 'default', unpack(model.efforts) }
    effort = util.pick(efforts, 'Reasoning effort', 'This model has no choice of effort.', tostring) or c.effort or ''
  end
  c.effort = effort ~= 'default' and effort ~= '' and effort or nil
  status.redraw()
end

---@async
---@param mode string Empty to ask.
function M.mode(mode)
  local chosen = mode ~= '' and mode
    or util.pick({ 'agent', 'autoEdit', 'auto', 'plan' }, 'Mode', '', function(name)
      return name .. ': ' .. MODES[name]
    end)
  if chosen then
    conversation.set_mode(chosen)
  end
end

---@async
---@param prompt string
---@return string? id
local function pick_conversation(prompt)
  local listed = server.request('agent/listConversations').conversations
  local chosen = util.pick(listed, prompt, 'This workspace has no conversations yet.', function(item)
    local c = switch.find(item.conversationId)
    local state = c and require('agent-ls.chat.bars').state(c) or item.running and 'working in another window'
    return ('%s (%s)'):format(item.title, state or item.updatedAt:sub(1, 10))
  end)
  return chosen and chosen.conversationId
end

---@async
function M.history()
  local id = pick_conversation('Conversation')
  if id then
    switch.show(switch.find(id) or switch.read(id))
    require('agent-ls.chat.window').open()
  end
end

---@async
function M.delete()
  local id = pick_conversation('Delete a conversation')
  if id then
    server.request('agent/deleteConversation', { conversationId = id })
    local c = switch.find(id) or {}
    c.unseen = nil
    if c == conversation.current then
      switch.new()
    end
  end
end

---@async
function M.revoke()
  local listed = server.request('agent/listApprovals').approvals
  local chosen = util.pick(listed, 'Revoke', 'Nothing is always allowed in this workspace.', function(item)
    return item.detail
  end)
  if chosen then
    server.request('agent/revokeApproval', { id = chosen.id })
    util.notify('Revoked.')
  end
end

return M
