-- Every request that takes changes back: its list beforehand, its report, and the way to override its conflicts.
local rows = require('agent-ls.rows')
local server = require('agent-ls.server')
local util = require('agent-ls.util')

local M = {}

local VERBS = { edit = 'restore', create = 'bring back', delete = 'delete', move = 'move back' }

--- The method and params that would override the last conflicts.
---@type [string, table]?
local override

---@param result agent-ls.UndoResult
---@return string[]? hunk_ids Nothing where no conflict can be overridden.
local function forceable(result)
  local ids
  for _, conflict in ipairs(util.list(result.conflicts)) do
    ids = conflict.canForce and vim.list_extend(ids or {}, util.list(conflict.hunkIds)) or ids
  end
  return ids
end

--- Warns if the request left something or has a note.
---@async
---@param method string
---@param params? table
---@return agent-ls.UndoResult result, boolean warned
function M.send(method, params)
  local result = server.request(method, params)
  local ids = method ~= 'agent/redo' and forceable(result)
  if method == 'agent/undo' then
    override = ids and { method, { turnId = result.turnId, hunkIds = ids, force = true } } or nil
  else
    override = ids and { method, vim.tbl_extend('force', params or {}, { force = true }) } or nil
  end
  local warned = util.list(result.conflicts)[1] ~= nil or util.list(result.notes)[1] ~= nil
  if warned then
    local advice = ids and '\n:Agent revert anyway overrides that, and :Agent redo gives your text back.' or ''
    util.warn(result.message .. advice)
  end
  return result, warned
end

---@async
function M.anyway()
  if not override then
    return util.notify('The last revert left no conflict to override.')
  end
  local result, warned = M.send(unpack(override))
  if not warned then
    util.notify(result.message or 'There is nothing to undo.')
  end
end

--- Undoes or redoes the workspace's latest turn, kept hunks too.
---@async
---@param verb 'undo'|'redo'
function M.latest(verb)
  local result, warned = M.send('agent/' .. verb)
  local count = #util.list(result.restored)
  if not warned then
    util.notify(
      count > 0 and ('Restored %s.'):format(util.count(count, 'file')) or ('There is nothing to %s.'):format(verb)
    )
  end
end

---@param plan agent-ls.UndoResult
---@return agent-ls.Row[]
local function describe(plan)
  local shown = plan.turns and rows.plain(('Drops %s.'):format(util.count(plan.turns, 'message'))) or {}
  for _, file in ipairs(util.list(plan.files)) do
    local verb = { ('%-11s'):format(VERBS[file.action]), file.action == 'delete' and 'AgentLsRemoved' or 'AgentLsOk' }
    local note = { file.observed and ' (observed)' or '', 'AgentLsMuted' }
    table.insert(shown, rows.join({ verb, { util.one_line(file.name) }, note }))
  end
  for _, conflict in ipairs(util.list(plan.conflicts)) do
    local line = ('conflict   %s: %s'):format(util.name(conflict.uri), conflict.reason)
    vim.list_extend(shown, rows.plain(line, 'AgentLsWarning'))
  end
  for _, note in ipairs(util.list(plan.notes)) do
    vim.list_extend(shown, rows.plain(note, 'AgentLsMuted'))
  end
  return shown
end

--- Lists what an undo or a rewind will do, and does it if the user agrees.
---@async
---@param title string
---@param method 'agent/undo'|'agent/rewind'
---@param params table
---@return boolean? done
function M.preview(title, method, params)
  local plan = server.request(method, vim.tbl_extend('force', params, { dryRun = true }))
  local shown, choices = describe(plan), { { 'y', plan.turns and 'go back' or 'undo' } }
  if not shown[1] then
    return util.notify('There is nothing to undo.')
  end
  choices[#choices + 1] = forceable(plan) and { 'A', 'revert anyway' } or nil
  choices[#choices + 1] = plan.turns and util.list(plan.files)[1] and { 'F', 'keep the files' } or nil
  local key = require('agent-ls.dialog').ask(title, shown, choices)
  if key then
    -- The turn that was listed, even if another has changed files since.
    params.turnId, params.force, params.keepFiles = params.turnId or plan.turnId, key == 'A', key == 'F' or nil
    local result, warned = M.send(method, params)
    if result.message and not warned then
      util.notify(result.message)
    end
  end
  return key ~= nil
end

--- Previews the undo of the turn at the chat's cursor, or else of the latest.
---@async
function M.preview_turn()
  local start = require('agent-ls.chat.transcript').turn_at_cursor()
  M.preview('Undo', 'agent/undo', { turnId = start and start.turnId })
end

return M
