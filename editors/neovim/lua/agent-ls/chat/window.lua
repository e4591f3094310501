-- The chat's two windows, which open and close together.
local approval = require('agent-ls.approval')
local conversation = require('agent-ls.chat.conversation')
local input = require('agent-ls.chat.input')
local keys = require('agent-ls.chat.keys')
local panel = require('agent-ls.panel')
local transcript = require('agent-ls.chat.transcript')

local M = {}

local MIN_WIDTH, MAX_WIDTH = 40, 100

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
  for name, part in pairs({ chat = transcript, input = input }) do
    if not (part.buf and vim.api.nvim_buf_is_loaded(part.buf)) then
      panel.buffer(name, function(buf)
        part.attach(buf)
        keys.attach(buf, name)
      end, part.refill)
    end
  end
  local side = require('agent-ls.config').side
  local top = panel.window(transcript.buf, { split = side, win = -1, width = width() }, {
    winbar = "%{%v:lua.require'agent-ls.chat.bars'.chat()%}",
    statusline = '%=',
    fillchars = panel.RULED,
    winhighlight = 'Folded:AgentLsFolded,' .. panel.RULE_COLOURS,
    conceallevel = 2,
    concealcursor = 'nc',
    foldenable = true,
    foldlevel = 0,
    foldminlines = 1,
    foldtext = "v:lua.require'agent-ls.chat.transcript'.foldtext()",
  })
  local bottom = panel.window(input.buf, { split = 'below', win = top, height = 4 }, {
    winbar = "%{%v:lua.require'agent-ls.chat.bars'.input()%}",
    statusline = ' g? keys  gm model  gM mode  gh switch  gN new%<',
    winhighlight = 'WinBar:AgentLsFolded,WinBarNC:AgentLsFolded',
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
  conversation.current.unseen = nil
  if not conversation.defaults or conversation.defaults.model == '' then
    require('agent-ls.chat.switch').greet()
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
