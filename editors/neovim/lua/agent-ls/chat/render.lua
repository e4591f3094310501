-- Draws a conversation's events. Deltas are gathered, and drawn a frame at a time.
local calls = require('agent-ls.chat.calls')
local markdown = require('agent-ls.chat.markdown')
local rows = require('agent-ls.rows')
local transcript = require('agent-ls.chat.transcript')
local util = require('agent-ls.util')

local M = {}

local FRAME_MS = 25
-- How much of the reasoning shows while it arrives.
local THOUGHT_DELTAS, THOUGHT_CHARACTERS = 60, 100
local ENDINGS = {
  cancelled = 'Stopped.',
  denied = 'Denied. Say how to go on.',
  length = 'The answer reached its length limit.',
  refusal = 'The model refused.',
  stepLimit = 'The turn reached max_steps.',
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
local welcome, offer
--- What the line under the running turn will say.
---@type { usage?: agent-ls.Usage, files: table<string, integer> }
local totals = { files = {} }
--- The subcommand that the chat's last line offers.
---@type string?
M.offered = nil
local frame = assert(vim.uv.new_timer())

local function flush()
  frame:stop()
  if stream and stream.type == 'reasoning' then
    local latest = table.concat(stream.deltas, '', math.max(1, #stream.deltas - THOUGHT_DELTAS))
    local tail = vim.fn.slice(util.one_line(latest), -THOUGHT_CHARACTERS)
    transcript.replace(stream.block, stream.block.gap + 1, { { text = '  ' .. tail, group = 'AgentLsMuted' } })
  elseif stream and stream.deltas[1] then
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
    local parts = { { '◇', 'AgentLsMuted' }, { ' Thought', 'AgentLsMuted' } }
    table.insert(thought, 1, { text = '◇ Thought', group = 'AgentLsMuted', parts = parts })
    block.fold = { count = #thought }
    transcript.replace(block, block.gap, thought)
  else
    local kept = block.count
    while kept > 0 and not transcript.rows[block.first + kept].text:find('%S') do
      kept = kept - 1
    end
    transcript.replace(block, kept, {})
    local answer = vim.list_slice(transcript.rows, block.first + 1, block.first + kept)
    if require('agent-ls.chat.tables').align(answer, transcript.width()) then
      transcript.replace(block, 0, answer)
    end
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
  for _, row in ipairs(shown) do
    row.background = 'AgentLsMessage'
  end
  shown[1].start = event.type == 'start' and event or nil
  transcript.append(shown)
  local model = util.one_line((event.model or '') .. (event.effort and ' · ' .. event.effort or ''))
  transcript.append({
    rows.join({ { '▌Agent', 'AgentLsAgent' }, { model ~= '' and ' ' .. model or '', 'AgentLsMuted' } }),
  })
end

---@param call agent-ls.Call
---@param result agent-ls.ToolResult
local function finish_call(call, result)
  open_calls[call.event.callId], stale_calls[call] = nil, nil
  local shown, fold = calls.finished(call, result)
  call.block.fold = fold
  transcript.replace(call.block, call.block.gap, shown)
  for _, change in ipairs(util.list(result.changes)) do
    totals.files[change.uri] = (change.files or 1) + (change.more or 0)
  end
end

---@param message string
---@param group string
local function note(message, group)
  end_stream()
  transcript.append(rows.plain(message, group))
end

---@type table<string, fun(event: agent-ls.Event)>
local draw = { text = take_delta, reasoning = take_delta }

function draw.start(event)
  end_stream()
  M.offer()
  tentative, totals = {}, { files = {} }
  if event.resumed then
    transcript.append({ { text = '▌Agent goes on', group = 'AgentLsAgent', start = event } })
  else
    show_message(event)
  end
end

function draw.steered(event)
  end_stream()
  tentative = {}
  show_message(event)
end

function draw.usage(event)
  totals.usage = event.usage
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
  note(event.message, event.level == 'warning' and 'AgentLsWarning' or 'AgentLsMuted')
end

--- Sums up a turn: its files, tokens and cost.
local function show_totals()
  local shown, usage, changed = {}, totals.usage, 0
  for _, count in pairs(totals.files) do
    changed = changed + count
  end
  if changed > 0 then
    local parts = { { 'Changed ' .. util.count(changed, 'file') } }
    for _, key in ipairs({ { 'd', 'diff' }, { 'u', 'undo' } }) do
      vim.list_extend(parts, { { '  ' .. key[1], 'AgentLsKey' }, { ' ' .. key[2], 'AgentLsMuted' } })
    end
    shown[1] = vim.tbl_extend('error', rows.join(parts), { subcommand = 'diff' })
  end
  if usage then
    local cost = usage.cost and ' · ' .. util.dollars(usage.cost) or ''
    table.insert(shown, { text = util.tokens(usage.inputTokens + usage.outputTokens) .. cost, group = 'AgentLsMuted' })
  end
  if shown[1] then
    transcript.append(shown)
  end
  totals = { files = {} }
end

function draw.done(event)
  end_stream()
  for _, call in pairs(open_calls) do
    finish_call(call, { ok = false, message = 'Not finished', content = '' })
  end
  if event.stopReason == 'error' then
    note(event.message or 'The turn failed.', 'AgentLsError')
  elseif event.interrupted then
    note('The turn was cut short when its server ended.', 'AgentLsWarning')
  elseif ENDINGS[event.stopReason] then
    note(ENDINGS[event.stopReason], 'AgentLsWarning')
  end
  show_totals()
end

---@param event agent-ls.Event
function M.event(event)
  if welcome and event.type == 'start' then
    transcript.clear()
    welcome, offer = nil, nil
  end
  if draw[event.type] then
    draw[event.type](event)
  end
end

--- Ends the chat with a button for the next step, or takes it away.
---@param label? string
---@param subcommand? string
function M.offer(label, subcommand)
  if offer then
    transcript.replace(offer, 0, {})
  end
  offer, M.offered = nil, subcommand
  if label then
    local hint = '  :Agent\u{a0}' .. subcommand
    local row =
      rows.join({ { (' %s '):format(label), 'AgentLsChip' }, { ' <C-g>', 'AgentLsKey' }, { hint, 'AgentLsMuted' } })
    row.subcommand = subcommand
    offer = transcript.append({ row })
  end
end

--- Draws a conversation from its start.
---@param events agent-ls.Event[]
function M.replay(events)
  stream, tentative, open_calls, stale_calls, offer = nil, {}, {}, {}, nil
  transcript.clear()
  local shown =
    { { text = '' }, { text = 'Ask about the code, or for a change.', group = 'AgentLsUser' }, { text = '' } }
  for _, key in ipairs({
    { '<C-s>', 'send; <CR> in Normal mode' },
    { '@', 'attach a file' },
    { '/', 'run a command or a skill' },
    { '<C-c>', 'stop' },
    { 'gm gM', 'pick a model, a mode' },
    { 'gh', 'other conversations' },
    { 'g?', 'all keys, in Normal mode' },
  }) do
    table.insert(shown, rows.join({ { ('%-7s'):format(key[1]), 'AgentLsKey' }, { key[2], 'AgentLsMuted' } }))
  end
  welcome = transcript.append(shown)
  vim.tbl_map(M.event, events)
  flush()
  transcript.follow()
end

M.replay({})

return M
