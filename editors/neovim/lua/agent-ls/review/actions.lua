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

--- The requests that would override the conflicts of the last undo or revert.
---@type { turnId: string, hunkIds: string[], force: true }[]
local overrides = {}

--- Sends an undo or a redo, and warns if it left something or has a note.
---@async
---@param method 'agent/undo'|'agent/redo'
---@param params? table
---@return agent-ls.UndoResult result, boolean warned
local function restore(method, params)
  local result = server.request(method, params)
  local ids, can_force = {}, false
  for _, conflict in ipairs(util.list(result.conflicts)) do
    vim.list_extend(ids, util.list(conflict.hunkIds))
    can_force = can_force or method == 'agent/undo' and conflict.canForce == true
  end
  if can_force then
    table.insert(overrides, { turnId = result.turnId, hunkIds = ids, force = true })
  end
  local warned = util.list(result.conflicts)[1] ~= nil or util.list(result.notes)[1] ~= nil
  if warned then
    util.warn(
      result.message
        .. (can_force and '\n:Agent revert anyway overrides that, and :Agent redo gives your text back.' or '')
    )
  end
  return result, warned
end

--- Overrides the conflicts that the last undo or revert reported.
---@async
function M.revert_anyway()
  local requests = overrides
  overrides = {}
  if not requests[1] then
    return util.notify('The last revert left no conflict to override.')
  end
  for _, params in ipairs(requests) do
    local result, warned = restore('agent/undo', params)
    if not warned then
      util.notify(result.message or 'There is nothing to undo.')
    end
  end
  review.items()
end

--- Every hunk of a file that is not kept, by turn. Unlike the items under review, it has earlier turns' conflicts.
---@param uri string
---@return table<string, string[]> chosen, integer kept
local function select_file(uri)
  local chosen, kept = {}, 0
  for _, turn in ipairs(review.turns()) do
    for _, change in ipairs(turn.changes) do
      for _, hunk in ipairs(change.uri == uri and util.list(change.hunks) or {}) do
        if hunk.kept then
          kept = kept + 1
        else
          chosen[turn.id] = vim.list_extend(chosen[turn.id] or {}, { hunk.id })
        end
      end
    end
  end
  return chosen, kept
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
  local chosen, kept = {}, 0
  if scope == 'turn' then
    chosen = select_turn(items)
  elseif scope == 'file' then
    chosen, kept = select_file(uri)
  else
    for _, item in ipairs(items) do
      if item.uri == uri and math.min(item.first, line_count) <= last and first <= item.last then
        chosen[item.turn_id] = vim.list_extend(chosen[item.turn_id] or {}, { item.hunk.id })
      end
    end
  end
  if not next(chosen) then
    return util.notify(items[1] and 'No hunk is here. :Agent next goes to one.' or 'There is nothing to review.')
  end
  local is_revert = method == 'agent/undo'
  local send = is_revert and restore or server.request
  overrides = {}
  for turn in vim.iter(vim.list_slice(review.turns())):rev() do
    local ids = chosen[turn.id]
    if ids then
      send(method, { turnId = turn.id, hunkIds = ids ~= true and ids or nil })
    end
  end
  if is_revert and kept > 0 then
    util.notify(('Left %s that you kept. :Agent undo takes those back too.'):format(util.count(kept, 'hunk')))
  end
  review.items()
end

--- Undoes or redoes the workspace's latest turn, kept hunks too.
---@async
---@param verb 'undo'|'redo'
function M.restore(verb)
  overrides = {}
  local result, warned = restore('agent/' .. verb)
  local count = #util.list(result.restored)
  if not warned then
    util.notify(
      count > 0 and ('Restored %s.'):format(util.count(count, 'file')) or ('There is nothing to %s.'):format(verb)
    )
  end
end

return M
