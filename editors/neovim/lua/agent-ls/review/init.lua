-- Review of what turns have changed. The server keeps the list, locates the hunks, and keeps or reverts them.
local marks = require('agent-ls.review.marks')
local panel = require('agent-ls.panel')
local server = require('agent-ls.server')
local util = require('agent-ls.util')

local M = {}

local NOTHING = 'There is nothing to review.'

---@type agent-ls.Review
local review = { revision = -1, files = {} }

--- Turn ids sort by age.
---@return string?
local function newest_turn()
  local newest
  for _, file in ipairs(review.files) do
    local id = file.turnIds[#file.turnIds]
    newest = newest and newest > id and newest or id
  end
  return newest
end

--- Takes agent/didChangeReview.
---@param new agent-ls.Review
function M.update(new)
  if new.revision < review.revision then
    return
  end
  local before, hunks = newest_turn(), 0
  review = { revision = new.revision, files = util.list(new.files) }
  for _, file in ipairs(review.files) do
    hunks = hunks + math.max(1, #util.list(file.hunks))
  end
  marks.draw(review.files)
  marks.list(review.files, (newest_turn() or '') > (before or ''))
  require('agent-ls.status').set('hunks', hunks)
end

function M.fetch()
  util.async(function()
    -- A server that stops at once is reported by whatever the user asks of it.
    local _, result = server.try('agent/review')
    M.update(result or review)
  end)
end

--- For a server that has just started, and counts its revisions afresh.
function M.load()
  review.revision = -1
  M.fetch()
end

--- Opens the list of changed files. With nothing under review, it takes the workspace's latest turn.
---@async
function M.open()
  local latest = not review.files[1] and server.request('agent/changes').turnId or nil
  M.update(server.request('agent/review', { addTurnId = latest }))
  if not review.files[1] then
    return util.notify(NOTHING)
  end
  marks.list(review.files, true)
  vim.cmd('botright cwindow ' .. math.min(8, #review.files + 1))
end

--- Goes to the next or previous hunk, across files and around the end.
---@async
---@param direction 1|-1
function M.go(direction)
  M.update(server.request('agent/review'))
  local win = panel.code_window() or 0
  local buf, cursor = vim.api.nvim_win_get_buf(win), vim.api.nvim_win_get_cursor(win)[1]
  local stops, before, reached = {}, nil, nil
  for _, file in ipairs(review.files) do
    local is_here = util.loaded_buffer(file.uri) == buf
    for _, hunk in ipairs(file.kind ~= 'delete' and util.list(file.hunks) or {}) do
      local line = hunk.range.start.line + 1
      if is_here then
        line = math.min(line, vim.api.nvim_buf_line_count(buf))
        before = line < cursor and #stops + 1 or before or #stops
        reached = line <= cursor and #stops + 1 or reached or #stops
      end
      table.insert(stops, { vim.uri_to_fname(file.uri), line })
    end
  end
  if not stops[1] then
    local rest = 'Only deleted, moved or binary files are left: :Agent keep turn, or revert turn.'
    return util.notify(review.files[1] and rest or NOTHING)
  end
  local target = (direction > 0 and (reached or 0) or (before or 0) - 1) % #stops + 1
  panel.jump(unpack(stops[target]))
  vim.api.nvim_echo({ { ('Hunk %d of %d. :Agent keep, revert or next'):format(target, #stops) } }, false, {})
end

--- Keeps or reverts changes that are still to be reviewed.
---@async
---@param verb 'keep'|'revert'
---@param scope string 'all', 'turn', 'file', or else the hunks on some lines.
---@param lines? agent-ls.Lines By default the cursor's.
function M.settle(verb, scope, lines)
  local win, params = panel.code_window() or 0, {}
  if scope == 'turn' then
    params.turnId = newest_turn()
  elseif scope ~= 'all' then
    local line = vim.api.nvim_win_get_cursor(win)[1]
    params.uri = vim.uri_from_bufnr(vim.api.nvim_win_get_buf(win))
    params.range = scope ~= 'file' and require('agent-ls.context').range(lines or { line, line }) or nil
  end
  local send = verb == 'revert' and require('agent-ls.review.undo').send or server.request
  if scope == 'turn' and not params.turnId or not send(('agent/%sChanges'):format(verb), params).found then
    util.notify(review.files[1] and 'No hunk is here. :Agent next goes to one.' or NOTHING)
  end
end

local group = vim.api.nvim_create_augroup('agent-ls.review', {})
-- A formatter that replaces every line sweeps the marks to the top. No hunk has moved, so no new list comes unasked.
vim.api.nvim_create_autocmd({ 'TextChanged', 'BufWritePost', 'BufReadPost' }, {
  group = group,
  callback = function(event)
    if marks.is_marked(event.buf) and server.is_running() then
      M.fetch()
    end
  end,
})
-- Another window or a terminal may have kept or reverted changes.
vim.api.nvim_create_autocmd('FocusGained', {
  group = group,
  callback = function()
    if server.is_running() then
      M.fetch()
    end
  end,
})
vim.api.nvim_create_autocmd({ 'WinResized', 'BufWinEnter' }, {
  group = group,
  -- Later, as a jump into the window scrolls away the removed lines above its first.
  callback = vim.schedule_wrap(function()
    marks.draw(review.files)
  end),
})

return M
