local panel = require('agent-ls.panel')
local review = require('agent-ls.review')
local server = require('agent-ls.server')
local util = require('agent-ls.util')

local M = {}

--- Where the cursor is in the code, with the file named as the server names it.
---@async
---@return agent-ls.ReviewItem[] items, string uri, integer line, integer line_count
local function here()
  local win = panel.code_window() or 0
  local buf, line = vim.api.nvim_win_get_buf(win), vim.api.nvim_win_get_cursor(win)[1]
  local uri, line_count = vim.uri_from_bufnr(buf), vim.api.nvim_buf_line_count(buf)
  local items = review.items()
  local own = vim.iter(items):find(function(item)
    return util.loaded_buffer(item.uri) == buf
  end)
  return items, own and own.uri or uri, line, line_count
end

--- Goes to the next or previous hunk, across files and around the end.
---@async
---@param direction 1|-1
function M.go(direction)
  local all, uri, line, line_count = here()
  local items = vim.tbl_filter(function(item)
    return item.kind ~= 'delete'
  end, all)
  if not items[1] then
    return util.notify(
      all[1] and 'Only deleted files are left: :Agent keep turn, or revert turn.' or 'There is nothing to review.'
    )
  end
  local from, to = 1, #items
  if direction < 0 then
    from, to = to, from
  end
  local target = from
  for i = from, to, direction do
    local order = items[i].uri == uri and math.min(items[i].first, line_count) - line or items[i].uri > uri and 1 or -1
    if order * direction > 0 then
      target = i
      break
    end
  end
  panel.jump(vim.uri_to_fname(items[target].uri), items[target].first)
  vim.api.nvim_echo({ { ('Hunk %d of %d. :Agent keep, revert or next'):format(target, #items) } }, false, {})
end

---@param result { restored: string[], conflicts: { uri: string, reason: string }[], notes?: string[] }
---@return boolean any
local function tell_problems(result)
  local problems = util.list(result.notes)
  for _, conflict in ipairs(util.list(result.conflicts)) do
    table.insert(problems, ('%s: %s'):format(util.name(conflict.uri), conflict.reason))
  end
  if problems[1] then
    util.warn(table.concat(problems, '\n'))
  end
  return problems[1] ~= nil
end

--- The rest of the newest turn with something to review. Only the whole of it includes its moves.
---@param items agent-ls.ReviewItem[]
---@return table<string, string[]|true>
local function select_turn(items)
  for turn in vim.iter(review.turns()):rev() do
    local ids, total = {}, 0
    for _, item in ipairs(items) do
      ids[#ids + 1] = item.turn_id == turn.id and item.hunk.id or nil
    end
    for _, change in ipairs(turn.changes) do
      total = total + #util.list(change.hunks)
    end
    if ids[1] or total == 0 and turn.changes[1] and not items[1] then
      return { [turn.id] = #ids == total or ids }
    end
  end
  return {}
end

--- Keeps or reverts hunks that are still to be reviewed.
---@async
---@param method 'agent/keep'|'agent/undo'
---@param scope string 'file', 'turn', or else the hunks on some lines.
---@param lines? agent-ls.Lines By default the cursor's.
function M.settle(method, scope, lines)
  local items, uri, line, line_count = here()
  local first, last = unpack(lines or { line, line })
  local chosen = scope == 'turn' and select_turn(items) or {}
  for _, item in ipairs(scope ~= 'turn' and items or {}) do
    if item.uri == uri and (scope == 'file' or math.min(item.first, line_count) <= last and first <= item.last) then
      local ids = chosen[item.turn_id] or {} ---@cast ids string[]
      chosen[item.turn_id] = vim.list_extend(ids, { item.hunk.id })
    end
  end
  if not next(chosen) then
    return util.notify(items[1] and 'No hunk is here. :Agent next goes to one.' or 'There is nothing to review.')
  end
  for turn in vim.iter(vim.list_slice(review.turns())):rev() do
    local ids = chosen[turn.id]
    if ids then
      tell_problems(server.request(method, { turnId = turn.id, hunkIds = ids ~= true and ids or nil }) or {})
    end
  end
  review.items()
end

--- Undoes or redoes the workspace's latest turn, kept hunks too.
---@async
---@param verb 'undo'|'redo'
function M.restore(verb)
  local result = server.request('agent/' .. verb)
  local count = #util.list(result.restored)
  if not tell_problems(result) then
    util.notify(
      count > 0 and ('Restored %s.'):format(util.count(count, 'file')) or ('There is nothing to %s.'):format(verb)
    )
  end
end

return M
