-- The chat's keys, and the window that lists them.
local approval = require('agent-ls.approval')
local conversation = require('agent-ls.chat.conversation')
local input = require('agent-ls.chat.input')
local panel = require('agent-ls.panel')
local rows = require('agent-ls.rows')
local transcript = require('agent-ls.chat.transcript')
local util = require('agent-ls.util')

local M = {}

local function submit()
  local message = vim.trim(input.text())
  if message ~= '' or conversation.current.turn and require('agent-ls.context').items[1] then
    if vim.fn.pumvisible() == 1 then
      -- An open menu would outlast the message, and put its word back.
      vim.fn.complete(vim.fn.col('.'), {})
    end
    input.set('')
    conversation.send(message, true)
  else
    approval.focus()
  end
end

local function new_line()
  local is_completing = vim.fn.complete_info({ 'selected' }).selected ~= -1
  if is_completing or not (input.is_empty() and approval.focus()) then
    vim.api.nvim_feedkeys(vim.keycode(is_completing and '<C-y>' or '<CR>'), 'in', false)
  end
end

local function take_offer()
  local subcommand = require('agent-ls.chat.render').offered
  if subcommand then
    vim.cmd.Agent(subcommand)
  elseif not approval.focus() then
    util.notify('No next step is offered.')
  end
end

local function stop()
  if not require('agent-ls.chat.actions').stop() then
    vim.cmd.stopinsert()
  end
end

local function write()
  require('agent-ls.chat.window').focus()
end

local function jump()
  util.async(require('agent-ls.chat.paths').jump)
end

local function open()
  local row = transcript.rows[vim.fn.line('.')] or {}
  if vim.fn.foldclosed('.') ~= -1 or vim.fn.foldlevel('.') > 0 and row.parts then
    vim.cmd('normal! za')
  elseif row.subcommand then
    vim.cmd.Agent(row.subcommand)
  else
    jump()
  end
end

---@param direction 1|-1
local function to_message(direction)
  return function()
    for line = vim.fn.line('.') + direction, direction > 0 and #transcript.rows or 1, direction do
      if transcript.rows[line].start then
        return vim.cmd(('normal! %dGzt'):format(line))
      end
    end
  end
end

--- Yanks the block of code at the cursor, or else the last one above it.
local function yank_code()
  local all, last = transcript.rows, math.min(vim.fn.line('.'), #transcript.rows)
  last = all[last + 1] and all[last + 1].is_code and last + 1 or last
  while last > 0 and not all[last].is_code do
    last = last - 1
  end
  if last == 0 then
    return util.notify('There is no block of code here.')
  end
  local first = last
  while all[first - 1].is_code do
    first = first - 1
  end
  while all[last + 1] and all[last + 1].is_code do
    last = last + 1
  end
  vim.cmd.yank({ range = { first, last }, reg = vim.v.register ~= '"' and vim.v.register or nil })
end

local function other_window()
  local other = vim.api.nvim_get_current_buf() == input.buf and transcript.buf or input.buf
  vim.api.nvim_set_current_win(panel.window_of(other) or 0)
end

--- Keys, an action or a subcommand, what it does, and its modes.
---@type table<string, [string, string|function, string, string?][]>
local KEYS = {
  input = {
    { '<C-s>', submit, 'send, or steer the turn', 'ni' },
    { '<CR>', submit, 'send, in Normal mode' },
    { '<CR>', new_line, 'if empty, go to the question', 'i' },
    { 'gd', 'detach', 'remove an attachment' },
  },
  chat = {
    { '<CR>', open, 'open the fold, or the file' },
    { 'gf', jump, 'go to the file' },
    { 'gy', yank_code, 'yank the block of code' },
    { '[[', to_message(-1), 'previous message' },
    { ']]', to_message(1), 'next message' },
    { 'i a o', write, 'write a message' },
    { 'd', 'diff', "show this turn's diff" },
    { 'u', 'undo preview', "undo this turn's files" },
    { 'U', 'rewind', 'go back to here, files too' },
    { 'c', 'resend', 'change this message' },
    { 'r', 'retry', 'answer the last message anew' },
  },
  both = {
    { '<C-g>', take_offer, 'take the step that is offered', 'ni' },
    { '<C-c>', stop, 'stop', 'ni' },
    { '<Tab>', other_window, 'go to the chat, or the input' },
    { 'gm', 'model', 'pick a model' },
    { 'gR', 'effort', 'pick the reasoning effort' },
    { 'gM', 'mode', 'pick a mode' },
    { 'gh', 'history', 'switch to a conversation' },
    { 'gN', 'new', 'start a conversation' },
    { 'gb', 'jobs', 'background jobs' },
    { 'q', 'toggle', 'close the chat' },
    { 'g?', 'keys', 'list the keys' },
  },
}

---@param buf integer
---@param part 'input'|'chat'
function M.attach(buf, part)
  for _, key in ipairs(vim.list_extend(vim.list_slice(KEYS[part]), KEYS.both)) do
    local action = type(key[2]) == 'string' and ('<Cmd>Agent %s<CR>'):format(key[2]) or key[2]
    for lhs in key[1]:gmatch('%S+') do
      local options = { buffer = buf, nowait = true, desc = 'Agent: ' .. key[3] }
      vim.keymap.set(vim.split(key[4] or 'n', ''), lhs, action, options)
    end
  end
end

---@async
function M.list()
  local shown = {}
  for _, part in ipairs({ { 'input', 'In the input' }, { 'chat', 'In the chat' }, { 'both', 'In both' } }) do
    table.insert(shown, { text = part[2], group = 'Title' })
    for _, key in ipairs(KEYS[part[1]]) do
      local command = type(key[2]) == 'string' and ':Agent ' .. key[2] or ''
      local parts = { { ('  %-7s'):format(key[1]), 'AgentLsKey' }, { ('%-31s'):format(key[3]) } }
      table.insert(shown, rows.join(vim.list_extend(parts, { { command, 'AgentLsMuted' } })))
    end
  end
  require('agent-ls.dialog').ask('Keys', shown, {})
end

return M
