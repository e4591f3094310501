-- The lines above the chat and its input. All state is here, as a statusline plugin may take the lines below.
local conversation = require('agent-ls.chat.conversation')
local status = require('agent-ls.status')
local util = require('agent-ls.util')

local M = {}

local item = status.item
local DOT = item('AgentLsMuted', ' · ')
local MODE_GROUPS = { auto = 'AgentLsWarning', autoEdit = 'AgentLsOk', plan = 'AgentLsWorking' }

function M.chat()
  local c = conversation.current
  local mode, usage = c.mode or conversation.default_mode(), c.usage
  local model = conversation.model()
  local facts = { item(MODE_GROUPS[mode] or 'AgentLsMuted', mode) }
  if usage and usage.contextWindow > 0 then
    local share = math.ceil(100 * usage.contextTokens / usage.contextWindow)
    facts[2] = item(share >= 80 and 'AgentLsWarning' or 'AgentLsMuted', share .. '% context')
  elseif usage then
    facts[2] = item('AgentLsMuted', util.tokens(usage.contextTokens))
  end
  facts[3] = usage and usage.conversationCost and item('AgentLsMuted', util.dollars(usage.conversationCost))
  local effort = c.effort and DOT .. item('AgentLsMuted', c.effort) or ''
  return (' %%<%s%s%%= %s '):format(
    item('AgentLsAgent', model ~= '' and model or 'no model'),
    effort,
    table.concat(facts, DOT)
  )
end

--- What goes on outside the conversation in view.
---@return string[]
local function elsewhere()
  local counts, notes = { asks = 0, working = 0, done = 0 }, {}
  for _, c in ipairs(require('agent-ls.chat.switch').others) do
    local state = M.state(c) or 'idle'
    counts[state] = (counts[state] or 0) + 1
  end
  for _, kind in ipairs({ { 'asks', 'AgentLsWarning' }, { 'done', 'AgentLsOk' }, { 'working', 'AgentLsWorking' } }) do
    notes[#notes + 1] = counts[kind[1]] > 0 and item(kind[2], ('%d other %s'):format(counts[kind[1]], kind[1])) or nil
  end
  local jobs = require('agent-ls.jobs').summary()
  notes[#notes + 1] = jobs and item('AgentLsWorking', jobs)
  notes[#notes + 1] = status.hunks > 0 and item('AgentLsAdded', status.hunks .. ' to review') or nil
  return notes
end

---@param c agent-ls.Conversation
---@return 'asks'|'working'|'done'|nil
function M.state(c)
  if c.turn then
    return require('agent-ls.approval').waits(c.id) and 'asks' or 'working'
  end
  return c.unseen and 'done' or nil
end

function M.input()
  local c = conversation.current
  local title, hint = item('AgentLsUser', 'Message'), '<C-s> sends'
  if M.state(c) == 'asks' then
    title, hint = item('AgentLsWarning', 'Waiting for you'), '<C-c> stops'
  elseif c.turn then
    local seconds = (vim.uv.now() - (c.turn.started or vim.uv.now())) / 1000
    title, hint = item('AgentLsWorking', ('%s Working %ds'):format(status.frame(), seconds)), '<C-c> stops'
  elseif c.editing then
    title, hint = item('AgentLsWarning', 'Changing a message'), '<C-c> cancels'
  end
  local chips = c.steering[1] and DOT .. item('AgentLsKey', util.count(#c.steering, 'message') .. ' queued') or ''
  local labels = require('agent-ls.context').labels
  for _, label in ipairs(c.editing and c.editing.attachments or {}) do
    -- An attachment of the same name replaces the one that was sent then.
    chips = vim.list_contains(labels, label) and chips
      or chips .. ' ' .. item('AgentLsChip', ' +' .. label .. ' as sent ')
  end
  for _, label in ipairs(labels) do
    chips = chips .. ' ' .. item('AgentLsChip', ' +' .. label .. ' ')
  end
  local notes = elsewhere()
  notes[#notes + 1] = chips == '' and #notes < 2 and item('AgentLsMuted', hint) or nil
  return (' %s%%<%s%%= %s '):format(title, chips, table.concat(notes, DOT))
end

return M
