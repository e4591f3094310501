-- The turns that this Neovim has started: the chat's, and any inline edits.
local server = require('agent-ls.server')
local status = require('agent-ls.status')
local util = require('agent-ls.util')

local M = {}

---@class agent-ls.Turn
---@field on_event fun(event: agent-ls.Event)
---@field on_end fun(turn: agent-ls.Turn, result: table?)
---@field prepare? async fun(): table Gives the params that need the server's help.
---@field inline? boolean
---@field started? integer
---@field id? string Set once the server has taken the message.
---@field conversation_id? string
---@field stop_reason? string Set by the server's last event.
---@field failure? string
---@field failure_data? { reason?: string, provider?: string }
---@field stopped? boolean
---@field cancel? fun()

--- By stream token.
---@type table<string, agent-ls.Turn>
local running = {}
local tokens = 0

---@param name string
---@param turn agent-ls.Turn
local function announce(name, turn)
  local data = { conversationId = turn.conversation_id, turnId = turn.id, stopReason = turn.stop_reason }
  -- A fault in the user's autocommand must not leave the turn half ended.
  local ok, err = pcall(vim.api.nvim_exec_autocmds, 'User', { pattern = name, modeline = false, data = data })
  if not ok then
    util.warn(tostring(err))
  end
end

--- Runs a turn in the background.
---@param turn agent-ls.Turn
---@param params table Those of agent/chat.
---@param buf? integer The buffer that the user asks from.
function M.start(turn, params, buf)
  tokens = tokens + 1
  params.streamToken = 'agent-ls.turn.' .. tokens
  running[params.streamToken], turn.started = turn, vim.uv.now()
  status.set('turns', vim.tbl_count(running))
  util.async(function()
    local ok, result = pcall(function()
      server.join(buf)
      local all = vim.tbl_extend('force', params, turn.prepare and turn.prepare() or {})
      if turn.stopped then
        return nil
      end
      local err, answer = server.try('agent/chat', all, function(cancel)
        turn.cancel = cancel
      end)
      turn.failure_data = err and type(err.data) == 'table' and err.data or nil --[[@as table?]]
      return err and error(err.message, 0) or answer
    end)
    running[params.streamToken] = nil
    status.set('turns', vim.tbl_count(running))
    turn.failure = not ok and tostring(result) or nil
    turn.on_end(turn, ok and result or nil)
    if turn.id then
      turn.stop_reason = turn.stop_reason or 'error'
      require('agent-ls.approval').withdraw({ conversationId = turn.conversation_id })
      announce('AgentLsTurnEnd', turn)
    end
    if not next(running) then
      require('agent-ls.language.servers').release()
    end
  end)
end

--- Takes a $/progress notification, if it belongs to a turn.
---@param token any
---@param event agent-ls.Event
---@return boolean
function M.receive(token, event)
  local turn = running[token]
  if not turn then
    return false
  end
  if event.type == 'start' then
    turn.id, turn.conversation_id = event.turnId, event.conversationId
    announce('AgentLsTurnStart', turn)
  elseif event.type == 'toolResult' then
    require('agent-ls.approval').withdraw({ conversationId = turn.conversation_id, callId = event.callId })
    require('agent-ls.jobs').refresh()
  elseif event.type == 'done' then
    turn.stop_reason = event.stopReason
  end
  turn.on_event(event)
  if event.type == 'start' or event.type == 'usage' or event.type == 'mode' or event.type == 'steered' then
    status.redraw()
  end
  return true
end

--- Stops the turns that a test picks, or all.
---@param picks? fun(turn: agent-ls.Turn): boolean?
---@return boolean any_was_running
function M.stop(picks)
  local picked = picks and vim.tbl_filter(picks, running) or vim.tbl_values(running)
  for _, turn in ipairs(picked) do
    turn.stopped = true
    if turn.cancel then
      turn.cancel()
    end
  end
  return picked[1] ~= nil
end

return M
