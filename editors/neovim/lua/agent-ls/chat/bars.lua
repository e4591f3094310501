-- The lines above the chat and its input.
local conversation = require('agent-ls.chat.conversation')
local status = require('agent-ls.status')
local util = require('agent-ls.util')

local M = {}

function M.chat()
  local usage, facts = conversation.usage, conversation.mode or conversation.default_mode
  if usage and usage.contextWindow > 0 then
    facts = ('%s · %d%% context'):format(facts, math.ceil(100 * usage.contextTokens / usage.contextWindow))
  elseif usage then
    facts = ('%s · %.1fk tokens'):format(facts, usage.contextTokens / 1000)
  end
  local model = conversation.model or conversation.known_model or 'no model'
  return ' %<' .. status.item('AgentLsAgent', model) .. '%= ' .. status.item('AgentLsMuted', facts .. ' ')
end

function M.input()
  local title, hint = status.item('AgentLsUser', 'Message'), '<C-s> sends'
  if status.questions > 0 then
    title, hint = status.item('AgentLsWarning', 'Waiting for you'), '<C-c> stops'
  elseif conversation.turn then
    title, hint = status.item('AgentLsWorking', status.frame() .. ' Working'), '<C-c> stops'
  end
  local notes = vim.tbl_map(function(attachment)
    return ' +' .. attachment.label
  end, conversation.attachments)
  if conversation.steering[1] then
    table.insert(notes, 1, (' · %s queued'):format(util.count(#conversation.steering, 'message')))
  end
  local right = notes[1] and '' or status.item('AgentLsMuted', hint .. ' ')
  return ' ' .. title .. '%<' .. status.item('AgentLsKey', table.concat(notes)) .. '%=' .. right
end

return M
