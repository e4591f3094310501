-- The chat's buffer, as a list of blocks. A change costs what it touches and what follows it,
-- and blocks change only near the end.
local panel = require('agent-ls.panel')
local texts = require('agent-ls.rows').texts
local util = require('agent-ls.util')

local M = {}

-- From this width on, a closed fold says how many lines it hides.
local ROOMY_COLUMNS = 60

---@class agent-ls.Block
---@field first integer How many rows come before it.
---@field count integer
---@field gap integer 1 where it starts with a blank row.
---@field compact? boolean Compact neighbours have no blank row between them.
---@field fold? agent-ls.Fold

---@class agent-ls.Fold
---@field count integer How many of the block's rows it holds.
---@field open? boolean

---@type integer?
M.buf = nil
---@type agent-ls.Row[]
M.rows = {}
---@type agent-ls.Block[]
local blocks = {}

local function is_loaded()
  return M.buf ~= nil and vim.api.nvim_buf_is_loaded(M.buf)
end

---@return integer[]
local function windows()
  return is_loaded() and vim.fn.win_findbuf(M.buf) or {}
end

--- A window follows the answer for as long as its cursor is on the last line.
---@param win integer
local function is_following(win)
  return vim.api.nvim_win_call(win, function()
    return math.max(vim.fn.line('.'), vim.fn.foldclosedend('.')) == vim.fn.line('$')
      and not vim.fn.mode():find('^[vV\22]')
  end)
end

---@param win integer
---@param from_top? boolean From there, Neovim scrolls no further than it must.
local function go_to_end(win, from_top)
  if from_top then
    vim.api.nvim_win_call(win, function()
      vim.fn.winrestview({ topline = 1, skipcol = 0 })
    end)
  end
  vim.api.nvim_win_set_cursor(win, { math.max(1, #M.rows), M.rows[1] and #M.rows[#M.rows].text or 0 })
  -- In another window than the current, Neovim can leave the cursor one line below the view.
  local top = vim.fn.getwininfo(win)[1].topline
  if not from_top and vim.api.nvim_win_text_height(win, { start_row = top - 1 }).all > vim.fn.winheight(win) then
    go_to_end(win, true)
  end
end

--- The columns that text has in the chat's window, or would have in a narrow one.
function M.width()
  local window = windows()[1] and vim.fn.getwininfo(windows()[1])[1]
  return window and window.width - window.textoff or ROOMY_COLUMNS
end

function M.follow()
  vim.tbl_map(go_to_end, windows())
end

--- For when a window has changed its height.
function M.keep_end_in_view()
  for _, win in ipairs(vim.tbl_filter(is_following, windows())) do
    go_to_end(win, true)
  end
end

--- Manual folds, as Neovim updates no others while the user is in Insert mode.
---@param win integer
---@param block agent-ls.Block
local function fold(win, block)
  if block.fold and block.fold.count > 1 and block.count > 0 and vim.wo[win].foldmethod == 'manual' then
    vim.api.nvim_win_call(win, function()
      local view = vim.fn.winsaveview()
      local first = block.first + block.gap + 1
      vim.cmd(('%d,%dfold'):format(first, first + block.fold.count - 1))
      if block.fold.open then
        vim.cmd(first .. 'foldopen')
      end
      vim.fn.winrestview(view)
    end)
  end
end

--- A closed fold does not wrap, so its title is cut to fit, and its counts stay in view.
---@return [string, string?][]
function M.foldtext()
  local row = M.rows[vim.v.foldstart] or { text = '' }
  local parts = vim.deepcopy(row.parts or { { '' }, { row.text } })
  local window, count = vim.fn.getwininfo(vim.api.nvim_get_current_win())[1], vim.v.foldend - vim.v.foldstart
  local size = (window.width >= ROOMY_COLUMNS and ' ' .. util.count(count, 'line') or '') .. ' ▸'
  local spare = window.width - window.textoff - vim.api.nvim_strwidth(row.text .. size) - 1
  parts[2][1] = util.cut(parts[2][1], vim.api.nvim_strwidth(parts[2][1]) + spare)
  table.insert(parts, { (' '):rep(spare) .. size, 'AgentLsMuted' })
  return vim.tbl_map(function(part)
    return { part[1], part[2] or 'AgentLsFolded' }
  end, parts)
end

--- The start of the turn that the cursor is in, where that is in the chat.
---@param accepts? fun(start: agent-ls.Event): boolean
---@return agent-ls.Event?
function M.turn_at_cursor(accepts)
  for line = vim.api.nvim_get_current_buf() == M.buf and math.min(vim.fn.line('.'), #M.rows) or 0, 1, -1 do
    local start = M.rows[line].start
    if start and (not accepts or accepts(start)) then
      return start
    end
  end
end

--- Replaces a block's rows, but for the first so many.
---@param block agent-ls.Block
---@param kept integer
---@param rows agent-ls.Row[]
function M.replace(block, kept, rows)
  local from, to, total = block.first + kept, block.first + block.count, #M.rows
  local followers = vim.tbl_filter(is_following, windows())
  local after = vim.list_slice(M.rows, to + 1)
  for i = total, from + 1, -1 do
    M.rows[i] = nil
  end
  vim.list_extend(vim.list_extend(M.rows, rows), after)
  block.count = kept + #rows
  for i = #blocks, 1, -1 do
    if blocks[i] == block then
      break
    end
    blocks[i].first = blocks[i].first + #M.rows - total
  end
  if is_loaded() then
    panel.set_lines(M.buf, from, total == 0 and -1 or to, texts(rows))
  end
  for _, win in ipairs(windows()) do
    fold(win, block)
  end
  vim.tbl_map(go_to_end, followers)
end

---@param rows agent-ls.Row[]
---@param compact? boolean
---@return agent-ls.Block
function M.append(rows, compact)
  local previous = vim.iter(blocks):rfind(function(block)
    return block.count > 0
  end)
  local gap = previous and not (compact and previous.compact) and 1 or 0
  local block = { first = #M.rows, count = 0, gap = gap, compact = compact }
  table.insert(blocks, block)
  M.replace(block, 0, gap == 1 and vim.list_extend({ { text = '' } }, rows) or rows)
  return block
end

function M.clear()
  local everything = { first = 0, count = #M.rows, gap = 0 }
  blocks = { everything }
  M.replace(everything, 0, {})
  blocks = {}
end

function M.refill()
  panel.set_lines(assert(M.buf), 0, -1, texts(M.rows))
  vim.tbl_map(M.reveal, windows())
end

--- Fills a new buffer.
---@param buf integer
function M.attach(buf)
  M.buf = buf
  vim.bo[buf].undolevels, vim.bo[buf].tabstop = -1, 4
  M.refill()
  require('agent-ls.painter').attach(buf, M.rows)
  require('agent-ls.painter').warm_up()
end

--- Prepares a new window.
---@param win integer
function M.reveal(win)
  vim.api.nvim_win_call(win, function()
    vim.cmd('normal! zE')
  end)
  for _, block in ipairs(blocks) do
    fold(win, block)
  end
  go_to_end(win)
end

return M
