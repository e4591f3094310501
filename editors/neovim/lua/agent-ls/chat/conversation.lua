-- A conversation and its turns. The server stores it; this holds the user's choices, and the events to draw it from.
local context = require('agent-ls.context')
local input = require('agent-ls.chat.input')
local render = require('agent-ls.chat.render')
local server = require('agent-ls.server')
local status = require('agent-ls.status')
local turns = require('agent-ls.turn')
local util = require('agent-ls.util')

---@class agent-ls.Conversation
---@field id? string
---@field title? string
---@field model? string The user's choice, as are the next two.
---@field effort? string
---@field mode? string
---@field events agent-ls.Event[]
---@field last? agent-ls.Event The start of the last turn that has a message.
---@field ending? agent-ls.Event How the last turn ended.
---@field planning? boolean The last turn ran in plan mode.
---@field usage? agent-ls.Usage
---@field turn? agent-ls.Turn
---@field steering { message: string, typed?: boolean, context?: table[], sent?: boolean, refused?: boolean }[]
---@field editing? { turnId: string, attachments?: string[] } The turn that the next message replaces.
---@field unseen? boolean Its turn ended out of sight.

local M = {}

---@type agent-ls.Conversation
M.current = { events = {}, steering = {} }
--- The result of agent/status.
---@type { model: string, mode: string, rememberedMode?: string, efforts?: string[], problems?: string[] }?
M.defaults = nil

function M.default_mode()
  return M.defaults and (M.defaults.rememberedMode or M.defaults.mode) or 'agent'
end

--- The model that will answer next, or '' where none is set up.
function M.model()
  local c = M.current
  return c.model or c.last and c.last.model or M.defaults and M.defaults.model or ''
end

--- The next step that the conversation's end calls for: a label, and the subcommand that takes it.
---@return string? label, string? subcommand
function M.offer()
  local c = M.current
  local ending = c.ending or {}
  if c.turn then
    return
  elseif ending.reason == 'auth' then
    return 'Enter another key', 'key'
  elseif ending.reason == 'noModel' then
    return 'Set up a model', 'setup'
  elseif ending.canResume then
    return ending.stopReason == 'error' and 'Try again' or 'Continue', 'continue'
  elseif c.planning and ending.stopReason == 'end' then
    return 'Go ahead', 'goahead'
  end
end

function M.redraw()
  render.replay(M.current.events)
  render.offer(M.offer())
  status.redraw()
end

---@param c agent-ls.Conversation
---@param event agent-ls.Event
function M.add(c, event)
  if event.type == 'start' then
    c.id, c.ending, c.last = event.conversationId, nil, event.resumed and c.last or event
    c.title, c.planning = c.title or util.one_line(event.message or ''), event.mode == 'plan' and not event['local']
  elseif event.type == 'mode' then
    c.planning = event.mode == 'plan'
  elseif event.type == 'usage' then
    c.usage = event.usage
  elseif event.type == 'done' then
    c.ending = event
  elseif event.type == 'steered' then
    for i, queued in ipairs(c.steering) do
      if not queued.refused then
        table.remove(c.steering, i)
        break
      end
    end
  end
  c.events[#c.events + 1] = event.type ~= 'toolOutput' and event or nil
  if c == M.current then
    render.event(event)
  end
end

--- Drops a turn and all that follow it.
---@param c agent-ls.Conversation
---@param turn_id string
local function cut(c, turn_id)
  for i, event in ipairs(c.events) do
    if event.type == 'start' and event.turnId == turn_id then
      c.events = vim.list_slice(c.events, 1, i - 1)
      return c == M.current and M.redraw()
    end
  end
end

--- A message that the turn turns down stays queued, and follows it as a turn of its own.
---@param c agent-ls.Conversation
local function steer(c)
  for _, queued in ipairs(c.turn and c.turn.id and c.steering or {}) do
    if not queued.sent then
      queued.sent = true
      util.async(function()
        local params = { conversationId = c.id, message = queued.message, typed = queued.typed }
        params.context = queued.context
        queued.refused = not server.request('agent/steer', params).accepted
      end)
    end
  end
end

--- Joins the queued messages into the params of one turn.
---@param c agent-ls.Conversation
---@return table?
local function take_steering(c)
  local messages, params = {}, { typed = true, context = {} }
  for i, queued in ipairs(c.steering) do
    messages[i], params.typed = queued.message, params.typed and queued.typed
    vim.list_extend(params.context, queued.context or {})
  end
  c.steering, params.message = {}, table.concat(messages, '\n\n')
  return messages[1] and params
end

--- Puts a message that was not delivered back in the input.
---@param params table?
local function give_back(params)
  if params then
    input.restore(params.message or '')
    context.add(vim.tbl_filter(function(item)
      return not item.implicit
    end, params.context or {}))
  end
end

--- Takes the conversation's undelivered steering back, once it is in view.
---@param c agent-ls.Conversation
function M.reclaim(c)
  give_back(c == M.current and not c.turn and take_steering(c) or nil)
end

---@param c agent-ls.Conversation
---@param turn agent-ls.Turn
---@param params table
---@param result table?
local function ended(c, turn, params, result)
  c.turn = nil
  if turn.failure and not turn.stop_reason then
    -- The greeting, or an earlier try, may have told of the same problem.
    c.events = c.id and c.events or {}
    local done = { type = 'done', stopReason = 'error', message = turn.failure, canResume = turn.id or params.resume }
    M.add(c, vim.tbl_extend('keep', done, turn.failure_data or {}))
  end
  if result and c.steering[1] then
    return M.start(c, assert(take_steering(c)))
  end
  c.unseen = c ~= M.current or not require('agent-ls.chat.window').is_open()
  if c.unseen and not turn.stopped then
    local outcome = turn.failure and 'failed: ' .. turn.failure or 'is done.'
    util.notify(('"%s" %s'):format(util.cut(c.title or params.message or '', 30), outcome), turn.failure and 3)
  end
  M.reclaim(c)
  if c == M.current and not c.id then
    M.redraw()
  end
  render.offer(M.offer())
  status.redraw()
end

--- Runs a turn. What the server does not take goes back to the input.
---@param c agent-ls.Conversation
---@param params table Those of agent/chat that vary.
function M.start(c, params)
  local turn, asked_mode, editing = {}, c.mode, c.editing
  params.conversationId, params.model, params.effort = c.id, c.model, c.effort
  params.context = params.context and params.context[1] and params.context
  ---@async
  function turn.prepare()
    M.defaults = M.defaults or server.request('agent/status')
    return { mode = asked_mode or not params.resume and M.default_mode() or nil }
  end
  function turn.on_event(event)
    if event.type == 'start' and params.replaceTurnId then
      cut(c, params.replaceTurnId)
    end
    M.add(c, event)
    if event.type == 'start' then
      steer(c)
      c.model = c.model and c.model == params.model and event.model or c.model
      if c.mode ~= asked_mode then
        -- The user picked another mode before the turn had an id to send it to.
        util.async(function()
          server.request('agent/setMode', { conversationId = c.id, mode = c.mode })
        end)
      elseif event.mode ~= (c.mode or M.default_mode()) then
        -- A command in the message, such as /plan, has changed it.
        c.mode = event.mode
      end
    elseif event.type == 'mode' then
      c.mode = event.mode
    end
  end
  function turn.on_end(_, result)
    ended(c, turn, params, result)
    if not turn.id then
      c.editing = editing
      give_back(params)
    end
  end
  c.turn, c.editing = turn, nil
  render.offer(M.offer())
  local win = require('agent-ls.panel').code_window()
  turns.start(turn, params, win and vim.api.nvim_win_get_buf(win))
end

--- Starts a turn of the conversation in view, or steers the one that runs.
---@param message string
---@param typed? boolean The user typed it in the chat, so its commands may loosen the mode or change the model.
function M.send(message, typed)
  local c, params = M.current, { message = message, typed = typed, context = context.take() }
  require('agent-ls.chat.transcript').follow()
  if c.turn then
    table.insert(c.steering, params)
    status.redraw()
    return steer(c)
  elseif c.editing then
    params.replaceTurnId, params.reuseContext = c.editing.turnId, c.editing.attachments ~= nil
  end
  params.context = params.context or not params.reuseContext and context.cursor() or nil
  M.start(c, params)
end

--- Sets the mode of a conversation, at once. All but plan mode are remembered for the workspace.
---@async
---@param mode string
---@param id? string Another conversation than the one in view.
function M.set_mode(mode, id)
  local c, remember = M.current, mode ~= 'plan'
  c.mode = (id or c.id) == c.id and mode or c.mode
  status.redraw()
  id = id or c.turn and c.turn.id and c.id
  if id or remember then
    server.request('agent/setMode', { conversationId = id, mode = mode, remember = remember })
  end
  if remember and M.defaults then
    M.defaults.rememberedMode = mode
  end
end

return M
