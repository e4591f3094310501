-- Shows the hunks under review in their buffers, and their files in the quickfix list.
require('agent-ls.highlights')
local util = require('agent-ls.util')

local M = {}

local MAX_REMOVED_LINES, MAX_REMOVED_COLUMNS = 200, 1000
-- What the marks' own signs may yet take from a window.
local SIGN_COLUMNS = 2
local namespace = vim.api.nvim_create_namespace('agent-ls.review')
---@type table<integer, true>
local marked = {}
local quickfix_id = 0

---@param buf integer
---@param hunk agent-ls.Hunk
local function removed_lines(buf, hunk)
  local lines, shown = hunk.oldText ~= '' and util.lines(hunk.oldText) or {}, {}
  -- Virtual lines do not wrap by themselves.
  local window = vim.fn.getwininfo(vim.fn.bufwinid(buf))[1]
  local wraps = window and vim.wo[window.winid].wrap
  local width = wraps and math.max(1, window.width - window.textoff - SIGN_COLUMNS) or MAX_REMOVED_COLUMNS
  for i = 1, math.min(#lines, MAX_REMOVED_LINES) do
    local text = lines[i]:gsub('\t', (' '):rep(vim.bo[buf].tabstop))
    for from = 0, math.min(math.max(0, vim.fn.strchars(text) - 1), MAX_REMOVED_COLUMNS - 1), width do
      local part = vim.fn.strcharpart(text, from, width) .. (' '):rep(vim.o.columns)
      table.insert(shown, { { part, 'AgentLsRemovedLine' } })
    end
  end
  if #lines > MAX_REMOVED_LINES then
    table.insert(shown, { { '… ' .. util.count(#lines - MAX_REMOVED_LINES, 'more removed line'), 'AgentLsMuted' } })
  end
  return shown
end

---@param buf integer
---@param hunk agent-ls.Hunk
local function mark(buf, hunk)
  local first, stop, total = hunk.range.start.line + 1, hunk.range['end'], vim.api.nvim_buf_line_count(buf)
  local last = math.max(first, stop.line + (stop.character > 0 and 1 or 0))
  local row, removed = math.min(first, total) - 1, removed_lines(buf, hunk)
  local has_lines = hunk.newText ~= ''
  vim.api.nvim_buf_set_extmark(buf, namespace, row, 0, {
    end_row = math.min(last, total) - 1,
    line_hl_group = hunk.conflict and 'AgentLsConflictLine' or has_lines and 'AgentLsAddedLine' or nil,
    sign_text = hunk.conflict and '!' or has_lines and '+' or '-',
    sign_hl_group = hunk.conflict and 'AgentLsWarning' or has_lines and 'AgentLsAdded' or 'AgentLsRemoved',
    virt_lines = removed,
    virt_lines_overflow = 'scroll',
    virt_lines_above = first <= total,
  })
  -- Lines above the first are out of view until the window is scrolled up to them.
  for _, win in ipairs(row == 0 and vim.fn.win_findbuf(buf) or {}) do
    vim.api.nvim_win_call(win, function()
      if vim.fn.line('w0') == 1 then
        vim.fn.winrestview({ topfill = #removed })
      end
    end)
  end
end

---@param files agent-ls.ReviewFile[]
function M.draw(files)
  for buf in pairs(marked) do
    if vim.api.nvim_buf_is_valid(buf) then
      vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
    end
  end
  marked = {}
  for _, file in ipairs(files) do
    local buf = file.kind ~= 'delete' and util.loaded_buffer(file.uri) or 0
    for _, hunk in ipairs(buf ~= 0 and util.list(file.hunks) or {}) do
      marked[buf] = true
      mark(buf, hunk)
    end
  end
end

---@param buf integer
function M.is_marked(buf)
  return marked[buf] == true
end

--- Keeps one quickfix list up to date. Only `raise` puts it in front of the user's own.
---@param files agent-ls.ReviewFile[]
---@param raise? boolean
function M.list(files, raise)
  local entries = vim.tbl_map(function(file)
    ---@type agent-ls.Hunk[]
    local hunks = util.list(file.hunks)
    local text = file.kind .. (hunks[1] and (', %s to review'):format(util.count(#hunks, 'hunk')) or '')
    text = text .. (file.files and ', ' .. util.count(file.files, 'file') or '')
    text = text .. (file.observed and ', observed' or '')
    local line = hunks[1] and hunks[1].range.start.line + 1 or 1
    return { filename = vim.uri_to_fname(file.uri), module = util.one_line(file.name), lnum = line, text = text }
  end, files)
  local ours = quickfix_id ~= 0 and vim.fn.getqflist({ id = quickfix_id, idx = 0 }) or { id = 0 }
  if raise and entries[1] and (ours.id == 0 or vim.fn.getqflist({ id = 0 }).id ~= quickfix_id) then
    vim.fn.setqflist({}, ' ', { title = 'Agent changes', items = entries, nr = '$' })
    quickfix_id = vim.fn.getqflist({ id = 0 }).id
  elseif ours.id ~= 0 then
    vim.fn.setqflist({}, 'r', { id = quickfix_id, items = entries, idx = math.max(1, ours.idx) })
  end
end

return M
