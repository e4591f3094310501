-- Draws a conversation's events. Deltas are gathered, and drawn a frame at a time.
local calls = require('agent-ls.chat.calls')
local markdown = require('agent-ls.chat.markdown')
local rows = require('agent-ls.rows')
local transcript = require('agent-ls.chat.transcript')
local util = require('agent-ls.util')

local M = {}

local FRAME_MS = 25
local ENDINGS = {
  cancelled = 'Stopped.',
  denied = 'Denied. Say how to go on.',
  length = 'The answer reached its length limit. Ask it to go on.',
  refusal = 'The model refused.',
  stepLimit = 'The turn reached max_steps. Ask it to go on.',
  loop = 'Stopped, as the model kept repeating itself.',
}

--- The text or reasoning that is arriving.
---@type { type: string, block: agent-ls.Block, deltas: string[], last_line: string, fence: agent-ls.Fence? }?
local stream
--- What a retry takes back.
---@type agent-ls.Block[]
local tentative = {}
--- Unfinished calls, by id, and those with output to draw.
---@type table<string, agent-ls.Call>, table<agent-ls.Call, true>
local open_calls, stale_calls = {}, {}
---@type agent-ls.Block?, agent-ls.Block?
local welcome, turn_start
local frame = assert(vim.uv.new_timer())

local function flush()
  frame:stop()
  if stream and stream.type == 'text' and stream.deltas[1] then
    local new, fence = markdown.rows(stream.last_line .. table.concat(stream.deltas), stream.fence)
    stream.deltas, stream.last_line, stream.fence = {}, new[#new].text, fence
    transcript.replace(stream.block, stream.block.count - 1, new)
  end
  for call in pairs(stale_calls) do
    transcript.replace(call.block, call.block.gap, calls.running(call))
  end
  stale_calls = {}
end

local function flush_soon()
  if not frame:is_active() then
    frame:start(FRAME_MS, 0, vim.schedule_wrap(flush))
  end
end

local function end_stream()
  flush()
  if not stream then
    return
  end
  local block = stream.block
  if stream.type == 'reasoning' then
    local thought = rows.plain(vim.trim(table.concat(stream.deltas)), 'AgentLsMuted', '  ')
    table.insert(thought, 1, { text = '▸ Thought', group = 'AgentLsMuted' })
    block.folded = true
    transcript.replace(block, block.gap, thought)
  else
    local kept = block.count
    while kept > 0 and not transcript.rows[block.first + kept].text:find('%S') do
      kept = kept - 1
    end
    transcript.replace(block, kept, {})
  end
  stream = nil
end

---@param event agent-ls.Event
local function take_delta(event)
  local text = event.text or ''
  if not stream or stream.type ~= event.type then
    text = text:gsub('^%s*\n', '')
    if text == '' then
      return
    end
    end_stream()
    local thinking = event.type == 'reasoning'
    local block =
      transcript.append({ { text = thinking and '● Thinking…' or '', group = 'AgentLsMuted' } }, thinking)
    stream = { type = event.type, block = block, deltas = {}, last_line = '' }
    table.insert(tentative, block)
  end
  table.insert(stream.deltas, text)
  flush_soon()
end

---@param event agent-ls.Event
local function show_message(event)
  local shown = vim.list_extend({ { text = '▌You', group = 'AgentLsUser' } }, (markdown.rows(event.message or '')))
  for _, label in ipairs(util.list(event.attachments)) do
    table.insert(shown, { text = '+ ' .. util.one_line(label), group = 'AgentLsMuted' })
  end
  local block = transcript.append(shown)
  local model = util.one_line(event.model or '')
  transcript.append({
    rows.join({ { '▌Agent', 'AgentLsAgent' }, { model ~= '' and ' ' .. model or '', 'AgentLsMuted' } }),
  })
  tentative = {}
  return block
end

---@param call agent-ls.Call
---@param result agent-ls.ToolResult
local function finish_call(call, result)
  open_calls[call.event.callId], stale_calls[call] = nil, nil
  call.block.folded = true
  transcript.replace(call.block, call.block.gap, calls.finished(call, result))
end

---@param message string
---@param group string
function M.note(message, group)
  end_stream()
  transcript.append(rows.plain(message, group))
end

---@type table<string, fun(event: agent-ls.Event)>
local draw = { text = take_delta, reasoning = take_delta }

function draw.start(event)
  end_stream()
  if welcome then
    transcript.truncate()
    welcome = nil
  end
  turn_start = show_message(event)
end

function draw.steered(event)
  end_stream()
  show_message(event)
end

function draw.toolCall(event)
  end_stream()
  local call = { event = event, output = '' }
  call.block = transcript.append(calls.running(call), true)
  open_calls[event.callId] = call
end

function draw.toolOutput(event)
  local call = open_calls[event.callId]
  if call then
    call.output, stale_calls[call] = call.output .. event.text, true
    flush_soon()
  end
end

function draw.toolResult(event)
  tentative = {}
  if open_calls[event.callId] then
    finish_call(open_calls[event.callId], event.result)
  end
end

function draw.reset()
  stream = nil
  for _, block in ipairs(tentative) do
    transcript.replace(block, 0, {})
  end
  tentative = {}
end

function draw.notice(event)
  M.note(event.message, event.level == 'warning' and 'AgentLsWarning' or 'AgentLsMuted')
end

function draw.done(event)
  end_stream()
  for _, call in pairs(open_calls) do
    finish_call(call, { ok = false, message = 'Not finished', content = call.output })
  end
  if event.stopReason == 'error' then
    M.note(event.message or 'The turn failed.', 'AgentLsError')
  elseif ENDINGS[event.stopReason] then
    M.note(ENDINGS[event.stopReason], 'AgentLsWarning')
  end
end

---@param event agent-ls.Event
function M.event(event)
  if draw[event.type] then
    draw[event.type](event)
  end
end

--- Makes way for a turn that replaces the last.
function M.drop_last_turn()
  transcript.truncate(turn_start)
end

--- Starts an empty conversation.
function M.clear()
  stream, tentative, open_calls, stale_calls, turn_start = nil, {}, {}, {}, nil
  transcript.truncate()
  local shown = { { text = 'Ask about the code, or for a change.' }, { text = '' } }
  for _, key in ipairs({
    { '<C-s>', 'send; <CR> in Normal mode' },
    { '@', 'attach a file' },
    { '<C-c>', 'stop' },
    { 'g?', 'all keys, in Normal mode' },
  }) do
    table.insert(shown, rows.join({ { ('%-7s'):format(key[1]), 'AgentLsKey' }, { key[2], 'AgentLsMuted' } }))
  end
  welcome = transcript.append(shown)
end

M.clear()

return M
