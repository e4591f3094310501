-- The plugin's own buffers and windows.
require('agent-ls.highlights')

local M = {}

--- With these 'fillchars' and 'winhighlight', an empty statusline is a thin rule between two of our windows.
M.RULED = 'stl:─,stlnc:─'
M.RULE_COLOURS = 'StatusLine:AgentLsBorder,StatusLineNC:AgentLsBorder'

local WINDOW_OPTIONS = {
  wrap = true,
  linebreak = true,
  breakindent = true,
  smoothscroll = true,
  winfixbuf = true,
  winfixwidth = true,
  number = false,
  relativenumber = false,
  list = false,
  spell = false,
  cursorline = false,
  diff = false,
  scrollbind = false,
  cursorbind = false,
  scrolloff = 0,
  conceallevel = 0,
  signcolumn = 'no',
  -- A blank margin. A 'statuscolumn' has no width until it is drawn, so Neovim would miscount wrapped lines.
  foldcolumn = '1',
  foldmethod = 'manual',
  colorcolumn = '',
  statuscolumn = '',
  fillchars = 'eob: ,fold: ,foldopen: ,foldclose: ,foldsep: ',
  winhighlight = 'FoldColumn:AgentLsMargin',
}

--- The filetype is set last, so that the user's own keys replace ours.
---@param name string
---@param prepare fun(buf: integer)
---@param refill fun() Puts its text back, after :edit has emptied it.
---@return integer buf
function M.buffer(name, prepare, refill)
  local url = 'agent-ls://' .. name
  -- :bdelete or a session may have left one behind.
  if vim.fn.bufexists(url) == 1 then
    vim.api.nvim_buf_delete(vim.fn.bufadd(url), { force = true })
  end
  local buf = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buf, url)
  vim.bo[buf].modeline = false
  prepare(buf)
  vim.api.nvim_create_autocmd('BufReadCmd', { buffer = buf, callback = refill })
  vim.bo[buf].filetype = 'agent-ls-' .. name
  return buf
end

--- Opens a split without entering it.
---@param buf integer
---@param where vim.api.keyset.win_config
---@param options table<string, any>
---@return integer win
function M.window(buf, where, options)
  local win = vim.api.nvim_open_win(buf, false, where)
  for name, value in pairs(vim.tbl_extend('force', WINDOW_OPTIONS, options)) do
    local is_added = options[name] and (name == 'fillchars' or name == 'winhighlight')
    vim.wo[win][0][name] = is_added and WINDOW_OPTIONS[name] .. ',' .. value or value
  end
  return win
end

--- The last window of a tab page stays, and gets an empty buffer.
---@param win integer
function M.close(win)
  if M.is_alone(win) or not pcall(vim.api.nvim_win_close, win, true) then
    vim.wo[win].winfixbuf = false
    vim.api.nvim_win_set_buf(win, vim.api.nvim_create_buf(true, false))
  end
end

--- Whether a window has its tab page to itself, floats aside.
---@param win integer
function M.is_alone(win)
  return vim.fn.winlayout(vim.fn.win_id2tabwin(win)[1])[2] == win
end

---@param buf integer?
---@return integer? win The buffer's window in this tab page.
function M.window_of(buf)
  local win = buf and vim.fn.bufwinid(buf) or -1
  return win ~= -1 and win or nil
end

--- Changes a buffer that the user cannot.
---@param buf integer
---@param first integer
---@param last integer
---@param lines string[]
function M.set_lines(buf, first, last, lines)
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, first, last, false, lines)
  vim.bo[buf].modifiable = false
end

--- The window that the user edits files in: this one, the previous one, or any.
---@return integer?
function M.code_window()
  local wins = { vim.api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr('#')) }
  return vim.iter(vim.list_extend(wins, vim.api.nvim_tabpage_list_wins(0))):find(function(win)
    return win ~= 0 and vim.fn.win_gettype(win) == '' and vim.bo[vim.api.nvim_win_get_buf(win)].buftype == ''
  end)
end

--- Goes to a line of a file. The path never passes through a command line, as a model may have written it.
---@param path string
---@param line? integer
function M.jump(path, line)
  local buf, win = vim.fn.bufadd(path), M.code_window()
  vim.bo[buf].buflisted = true
  win = M.window_of(buf) or win or vim.api.nvim_open_win(buf, false, { split = 'left', win = -1 })
  vim.api.nvim_set_current_win(win)
  vim.cmd("normal! m'")
  if vim.api.nvim_win_get_buf(win) ~= buf then
    require('agent-ls.util').without_modelines('hide buffer ' .. buf)
  end
  if line then
    vim.api.nvim_win_set_cursor(win, { math.max(1, math.min(line, vim.api.nvim_buf_line_count(buf))), 0 })
    vim.cmd('normal! ^zv')
  end
end

return M
