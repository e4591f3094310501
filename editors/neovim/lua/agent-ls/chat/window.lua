-- The chat's two windows, which open and close together, and their keys.
local approval = require('agent-ls.approval')
local conversation = require('agent-ls.chat.conversation')
local input = require('agent-ls.chat.input')
local panel = require('agent-ls.panel')
local transcript = require('agent-ls.chat.transcript')

local M = {}

local MIN_WIDTH, MAX_WIDTH = 40, 100

---@param buf integer
---@param modes string|string[]
---@param key string
---@param action string|function
---@param description string
local function map(buf, modes, key, action, description)
  vim.keymap.set(modes, key, action, { buffer = buf, nowait = true, desc = 'Agent: ' .. description })
end

---@param keys string
local function type_unmapped(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), 'in', false)
end

local function submit()
  local message = vim.trim(input.text())
  if message ~= '' then
    input.set('')
    conversation.send(message, true)
  else
    approval.focus()
  end
end

---@param buf integer
local function prepare_both(buf)
  map(buf, 'n', 'g?', '<Cmd>help agent-ls-keys<CR>', 'list the keys')
  map(buf, 'n', 'gm', '<Cmd>Agent model<CR>', 'pick a model')
  map(buf, 'n', 'gM', '<Cmd>Agent mode<CR>', 'pick a mode')
  map(buf, 'n', 'gh', '<Cmd>Agent history<CR>', 'pick a conversation')
  map(buf, 'n', 'q', M.close, 'close the chat')
  map(buf, { 'n', 'i' }, '<C-c>', function()
    if not require('agent-ls.turn').stop_all() then
      vim.cmd.stopinsert()
    end
  end, 'stop')
end

---@param buf integer
local function prepare_transcript(buf)
  transcript.attach(buf)
  prepare_both(buf)
  local jump = require('agent-ls.chat.paths').jump
  map(buf, 'n', 'gf', jump, 'go to the file')
  map(buf, 'n', '<CR>', function()
    local line = vim.fn.line('.')
    -- Only a fold's first line is not indented.
    if vim.fn.foldclosed(line) ~= -1 or vim.fn.foldlevel(line) > 0 and not vim.fn.getline(line):find('^ ') then
      vim.cmd('normal! za')
    else
      jump()
    end
  end, 'open the fold, or go to the file')
  for _, key in ipairs({ 'i', 'a', 'o' }) do
    map(buf, 'n', key, M.focus, 'write a message')
  end
end

---@param buf integer
local function prepare_input(buf)
  input.attach(buf)
  prepare_both(buf)
  map(buf, 'n', '<CR>', submit, 'send')
  map(buf, { 'n', 'i' }, '<C-s>', submit, 'send')
  map(buf, 'i', '<CR>', function()
    if vim.fn.complete_info({ 'selected' }).selected ~= -1 then
      type_unmapped('<C-y>')
    elseif not (input.is_empty() and approval.focus()) then
      type_unmapped('<CR>')
    end
  end, 'new line, or go to the question')
end

local function width()
  local wanted = require('agent-ls.config').width
  return math.floor(wanted >= 1 and wanted or math.min(MAX_WIDTH, math.max(MIN_WIDTH, vim.o.columns * wanted)))
end

function M.is_open()
  return panel.window_of(transcript.buf) ~= nil
end

---@param wins integer[]
local function close_windows(wins)
  for _, win in ipairs(wins) do
    if vim.api.nvim_win_is_valid(win) then
      panel.close(win)
    end
  end
  approval.rearrange()
end

function M.close()
  close_windows({ panel.window_of(transcript.buf) or -1, panel.window_of(input.buf) or -1 })
end

--- Shows the chat in this tab page, and leaves the focus where it is.
function M.open()
  if M.is_open() and panel.window_of(input.buf) then
    return
  end
  M.close()
  for name, part in pairs({ chat = { transcript, prepare_transcript }, input = { input, prepare_input } }) do
    if not (part[1].buf and vim.api.nvim_buf_is_loaded(part[1].buf)) then
      panel.buffer(name, part[2], part[1].refill)
    end
  end
  local side = require('agent-ls.config').side
  local top = panel.window(transcript.buf, { split = side, win = -1, width = width() }, {
    winbar = "%{%v:lua.require'agent-ls.chat.bars'.chat()%}",
    statusline = '%=%P ',
    winhighlight = 'Folded:AgentLsFolded',
    conceallevel = 2,
    concealcursor = 'nc',
    foldenable = true,
    foldlevel = 0,
    foldminlines = 1,
    foldtext = '',
  })
  local bottom = panel.window(input.buf, { split = 'below', win = top, height = 4 }, {
    winbar = "%{%v:lua.require'agent-ls.chat.bars'.input()%}",
    statusline = ' agent-ls',
    winfixheight = true,
  })
  input.fit()
  transcript.reveal(top)
  vim.api.nvim_create_autocmd('WinClosed', {
    pattern = { tostring(top), tostring(bottom) },
    once = true,
    callback = vim.schedule_wrap(function()
      -- After :only, the chat stays to be read at full size.
      local is_zoomed = vim.api.nvim_win_is_valid(top) and panel.is_alone(top)
      close_windows(is_zoomed and {} or { top, bottom })
    end),
  })
  approval.rearrange()
  if not conversation.known_model then
    conversation.greet()
  end
end

--- Opens the chat, ready for typing.
function M.focus()
  M.open()
  vim.api.nvim_set_current_win(assert(panel.window_of(input.buf)))
  vim.cmd('startinsert!')
end

function M.toggle()
  if M.is_open() then
    M.close()
  else
    M.focus()
  end
end

vim.api.nvim_create_autocmd('VimResized', {
  group = vim.api.nvim_create_augroup('agent-ls.chat', {}),
  callback = function()
    for _, win in ipairs(transcript.buf and vim.fn.win_findbuf(transcript.buf) or {}) do
      vim.api.nvim_win_set_width(win, width())
    end
    input.fit()
    transcript.keep_end_in_view()
  end,
})

return M
