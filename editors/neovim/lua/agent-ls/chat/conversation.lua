-- The conversation in the chat. The server stores it; this holds only its id and the user's choices.
local input = require('agent-ls.chat.input')
local render = require('agent-ls.chat.render')
local server = require('agent-ls.server')
local status = require('agent-ls.status')
local turns = require('agent-ls.turn')
local util = require('agent-ls.util')

---@class agent-ls.Conversation
---@field id? string
---@field model? string The user's choice.
---@field known_model? string The one that answers where there is no choice.
---@field mode? string The user's choice.
---@field default_mode string The one that holds where there is no choice.
---@field usage? { contextTokens: integer, contextWindow: integer }
---@field turn? agent-ls.Turn
---@field attachments agent-ls.Attachment[] For the next message.
---@field steering { message: string, typed?: boolean, sent?: boolean, refused?: boolean }[] Not yet seen by the model.
local M = { default_mode = 'agent', attachments = {}, steering = {} }

--- What a retry sends again.
---@type { turn_id: string, message: string, context: table[]?, mode: string?, is_local: boolean? }?
local last

---@param event agent-ls.Event
local function apply(event)
  if event.type == 'start' then
    M.id, M.known_model = event.conversationId, event.model
    last = { turn_id = event.turnId, message = event.message or '', mode = event.mode, is_local = event['local'] }
  elseif event.type == 'mode' and last then
    last.mode = event.mode
  elseif event.type == 'usage' then
    M.usage = event.usage
    status.redraw()
  elseif event.type == 'steered' then
    for i, queued in ipairs(M.steering) do
      if not queued.refused then
        table.remove(M.steering, i)
        break
      end
    end
  end
  render.event(event)
end

--- A message that the turn turns down stays queued, and follows it as a turn of its own.
local function steer()
  for _, queued in ipairs(M.turn and M.turn.id and M.steering or {}) do
    if not queued.sent then
      queued.sent = true
      util.async(function()
        local params = { conversationId = M.id, message = queued.message, typed = queued.typed }
        queued.refused = not server.request('agent/steer', params).accepted
      end)
    end
  end
end

---@return string
local function take_steering()
  local messages = vim.tbl_map(function(queued)
    return queued.message
  end, M.steering)
  M.steering = {}
  return table.concat(messages, '\n\n')
end

---@param turn agent-ls.Turn
---@param result table?
local function ended(turn, result)
  M.turn = nil
  if turn.failure and not turn.stop_reason then
    if not M.id then
      -- The greeting may have told of the same problem.
      render.clear()
    end
    render.event({ type = 'done', stopReason = 'error', message = turn.failure })
  end
  if turn.failure and turn.id then
    render.note(':Agent retry sends the message again.', 'AgentLsMuted')
  end
  if turn.failure and not require('agent-ls.chat.window').is_open() then
    util.warn(turn.failure)
  end
  local changed = 0
  for _, change in ipairs(util.list(result and result.changes)) do
    changed = changed + (change.files or 1) + (change.more or 0)
  end
  if changed > 0 then
    render.note(('Changed %s. :Agent review'):format(util.count(changed, 'file')), 'AgentLsMuted')
  end
  if last and last.mode == 'plan' and not last.is_local and turn.stop_reason == 'end' then
    render.note(':Agent goahead carries out this plan.', 'AgentLsMuted')
  end
  local typed = vim.iter(M.steering):all(function(queued)
    return queued.typed
  end)
  local unseen = take_steering()
  if unseen ~= '' and result then
    M.send(unseen, typed)
  else
    input.restore(unseen)
  end
end

---@param params table Those of agent/chat that vary.
---@param on_refusal fun()
local function start(params, on_refusal)
  params.conversationId, params.model, params.mode = M.id, M.model, M.mode
  local turn = {}
  function turn.on_event(event)
    if M.turn ~= turn then
      return
    elseif event.type == 'start' and params.replaceTurnId then
      render.drop_last_turn()
    end
    apply(event)
    if event.type == 'start' and last then
      last.context = params.context
      steer()
      -- The user may have picked another mode before the turn had an id to send it to.
      if M.mode ~= params.mode then
        util.async(function()
          M.set_mode(M.mode)
        end)
      elseif event.mode ~= (M.mode or M.default_mode) then
        -- A command in the message, such as /plan, has changed it.
        M.mode = event.mode
      end
      if M.model and M.model == params.model then
        M.model = event.model
      end
      status.redraw()
    elseif event.type == 'mode' then
      M.mode = event.mode
      status.redraw()
    end
  end
  function turn.on_end(_, result)
    if M.turn == turn then
      ended(turn, result)
    end
    if not turn.id then
      on_refusal()
    end
  end
  M.turn = turn
  require('agent-ls.chat.transcript').follow()
  local win = require('agent-ls.panel').code_window()
  turns.start(turn, params, win and vim.api.nvim_win_get_buf(win))
end

--- Starts a turn, or steers the one that runs. What the server does not take goes back to the input.
---@param message string
---@param typed? boolean The user typed it in the chat, so its commands may loosen the mode or change the model.
function M.send(message, typed)
  if M.turn then
    table.insert(M.steering, { message = message, typed = typed })
    status.redraw()
    return steer()
  end
  local attachments = M.attachments
  M.attachments = {}
  start({ message = message, typed = typed, context = require('agent-ls.context').items(attachments) }, function()
    M.attachments = vim.list_extend(attachments, M.attachments)
    input.restore(message)
  end)
end

--- Sets the mode of the next turns, and of the one that runs.
---@async
---@param mode string
function M.set_mode(mode)
  M.mode = mode
  status.redraw()
  if M.turn and M.turn.id then
    server.request('agent/setMode', { conversationId = M.id, mode = mode })
  end
end

--- Leaves plan mode for the user's default, and asks for the plan to be carried out.
function M.go_ahead()
  if M.turn or not last or last.mode ~= 'plan' then
    return util.notify('The conversation does not end in a plan.')
  end
  M.mode = M.default_mode ~= 'plan' and M.default_mode or 'agent'
  M.send('Go ahead with the plan.')
end

function M.retry()
  if M.turn or not last then
    return util.notify(M.turn and 'A turn is running.' or 'There is nothing to retry.')
  end
  start({ message = last.message, context = last.context, replaceTurnId = last.turn_id }, function() end)
end

function M.new()
  if M.turn then
    turns.stop(M.turn)
  end
  input.restore(take_steering())
  M.id, M.turn, M.usage, last = nil, nil, nil, nil
  render.clear()
  status.redraw()
end

---@async
---@param id string
function M.load(id)
  local events = util.list(server.request('agent/getConversation', { conversationId = id }).events)
  M.new()
  vim.tbl_map(apply, events)
  -- A turn that a crash cut short has no last event.
  render.event({ type = 'done' })
  -- The mode on the screen must count, and not one that a command left on that conversation.
  M.id, M.mode = id, M.mode or M.default_mode
  require('agent-ls.chat.transcript').follow()
end

---@async
function M.compact()
  if not M.id then
    return util.notify('There is nothing to compact.')
  end
  util.notify('Compacting…')
  local params = { conversationId = M.id }
  server.request('agent/compact', params)
  for _, event in ipairs(util.list(server.request('agent/getConversation', params).events)) do
    if event.type == 'usage' and M.id == params.conversationId then
      M.usage = event.usage
    end
  end
  status.redraw()
  util.notify('The conversation is compacted.')
end

--- Learns which model would answer, or shows what stands in the way.
function M.greet()
  util.async(function()
    local ok, result = pcall(server.request, 'agent/status')
    if ok then
      M.known_model, M.default_mode = result.model ~= '' and result.model or nil, result.mode or 'agent'
      status.redraw()
    end
    if not (M.turn or M.id) and not (ok and (M.model or M.known_model)) then
      render.clear()
      render.note(ok and table.concat(util.list(result.problems), '\n') or result, 'AgentLsWarning')
    end
  end)
end

return M
