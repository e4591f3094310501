-- Review of what turns have changed. The server locates the hunks, and keeps or reverts them.
local marks = require('agent-ls.review.marks')
local server = require('agent-ls.server')
local util = require('agent-ls.util')

local M = {}

local MAX_TURNS = 20
local REFRESH_DELAY_MS = 80

--- A hunk that is neither kept nor reverted.
---@class agent-ls.ReviewItem
---@field turn_id string
---@field uri string
---@field kind string
---@field hunk agent-ls.Hunk
---@field first integer Its lines, from 1.
---@field last integer

--- Oldest first. An earlier turn stays for as long as it has something to review.
---@type { id: string, changes: agent-ls.Change[], is_read?: boolean }[]
local turns = {}
--- By file, then line.
---@type agent-ls.ReviewItem[]
local items = {}
--- The turn that changed files last, and their buffers by URI. It stays under review even with no hunk left,
--- because `u` can bring a reverted hunk back.
local last_changed = { turn_id = '', buffers = {} }
local is_news = false
local timer = assert(vim.uv.new_timer())

local function collect()
  local changes, latest = {}, #turns
  items = {}
  for i = #turns, 1, -1 do
    local turn, is_latest, has_unkept = turns[i], i == latest, false
    for _, change in ipairs(turn.changes) do
      local before_file = #items
      for _, hunk in ipairs(util.list(change.hunks)) do
        has_unkept = has_unkept or not hunk.kept
        -- What a later turn has rewritten is reviewed there.
        if not hunk.kept and (is_latest or not hunk.conflict) then
          local first, stop = hunk.range.start.line + 1, hunk.range['end']
          local last = math.max(first, stop.line + (stop.character > 0 and 1 or 0))
          table.insert(
            items,
            { turn_id = turn.id, uri = change.uri, kind = change.kind, hunk = hunk, first = first, last = last }
          )
        end
      end
      if is_latest or #items > before_file then
        table.insert(changes, change)
      end
    end
    if not is_latest and turn.is_read and not has_unkept and turn.id ~= last_changed.turn_id then
      table.remove(turns, i)
    end
  end
  table.sort(items, function(a, b)
    return a.uri < b.uri or a.uri == b.uri and a.first < b.first
  end)
  return changes
end

---@async
local function refresh()
  for _, turn in ipairs(vim.list_slice(turns)) do
    turn.changes = util.list(server.request('agent/changes', { turnId = turn.id }).changes)
    turn.is_read = true
  end
  local changes = collect()
  marks.draw(items)
  marks.list(changes, items, is_news)
  is_news = false
  require('agent-ls.status').set('hunks', #items)
end

local function refresh_soon()
  timer:start(
    REFRESH_DELAY_MS,
    0,
    vim.schedule_wrap(function()
      -- Typing must not bring back a server that has stopped.
      if vim.lsp.get_clients({ name = 'agent-ls' })[1] then
        util.async(refresh)
      end
    end)
  )
end

--- Takes a turn that has changed files under review.
---@param turn_id string
---@param uris? string[]
function M.follow(turn_id, uris)
  last_changed.buffers = turn_id == last_changed.turn_id and last_changed.buffers or {}
  last_changed.turn_id = turn_id
  for _, uri in ipairs(util.list(uris)) do
    -- Only a loaded buffer has an undo history.
    last_changed.buffers[uri] = util.loaded_buffer(uri) or nil
  end
  if not vim.iter(turns):any(function(turn)
    return turn.id == turn_id
  end) then
    table.insert(turns, { id = turn_id, changes = {} })
    turns, is_news = vim.list_slice(turns, math.max(1, #turns - MAX_TURNS + 1)), true
  end
  refresh_soon()
end

--- Returns the hunks as they stand now.
---@async
---@return agent-ls.ReviewItem[]
function M.items()
  refresh()
  return items
end

---@return { id: string, changes: agent-ls.Change[] }[]
function M.turns()
  return turns
end

--- Opens the list of changed files. With nothing under review, it takes the workspace's latest turn.
---@async
function M.open()
  local latest = not items[1] and server.request('agent/changes').turnId
  if latest then
    M.follow(latest)
  end
  is_news = true
  refresh()
  if not (turns[1] and turns[#turns].changes[1] or items[1]) then
    return util.notify('There is nothing to review.')
  end
  vim.cmd('botright cwindow ' .. math.min(8, #vim.fn.getqflist() + 1))
end

local group = vim.api.nvim_create_augroup('agent-ls.review', {})
vim.api.nvim_create_autocmd('WinResized', {
  group = group,
  callback = function()
    if items[1] then
      refresh_soon()
    end
  end,
})
vim.api.nvim_create_autocmd({ 'TextChanged', 'InsertLeave', 'BufWinEnter' }, {
  group = group,
  callback = function(event)
    if vim.tbl_contains(last_changed.buffers, event.buf) then
      return refresh_soon()
    end
    for _, turn in ipairs(util.is_file(event.buf) and turns or {}) do
      for _, change in ipairs(turn.changes) do
        if util.loaded_buffer(change.uri) == event.buf then
          return refresh_soon()
        end
      end
    end
  end,
})

return M
