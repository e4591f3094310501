-- How a tool call looks: a line while it runs, with the end of its output; then a fold.
local rows = require('agent-ls.rows')
local util = require('agent-ls.util')

local M = {}

local LIVE_LINES, LIVE_BYTES = 6, 2048
local MAX_FOLDED_ROWS = 1000
local MAX_OPEN_DIFF_ROWS = 16

---@class agent-ls.Call
---@field block agent-ls.Block
---@field event agent-ls.Event
---@field output string The latest of it.

---@param call agent-ls.Call
---@param icon [string, string]
---@param notes [string, string?][]
local function heading(call, icon, notes)
  local parts = vim.list_extend({ icon, { ' ' .. util.one_line(call.event.summary or '') } }, notes)
  local row = rows.join(parts)
  row.parts = parts
  local location = util.list(call.event.locations)[1]
  if location then
    row.path = vim.uri_to_fname(location.uri)
    row.line = location.range and location.range.start.line + 1
  end
  return row
end

--- Drops colours, and what a progress bar has overwritten.
---@param output string
local function readable(output)
  return (output:gsub('\27%[[%d;?]*%a', ''):gsub('\r\n', '\n'):gsub('\r([^\r\n]*)\r', '\r'):gsub('\r', '\n'))
end

---@param call agent-ls.Call
---@return agent-ls.Row[]
function M.running(call)
  call.output = call.output:sub(-LIVE_BYTES):gsub('^[\128-\191]+', '')
  local output = call.output ~= '' and rows.plain(readable(call.output), 'AgentLsMuted', '  ') or {}
  return vim.list_extend(
    { heading(call, { '●', 'AgentLsWorking' }, {}) },
    output,
    math.max(1, #output - LIVE_LINES + 1)
  )
end

--- A failure's reason stays in view below the fold, and so does a short diff.
---@param call agent-ls.Call
---@param result agent-ls.ToolResult
---@return agent-ls.Row[], agent-ls.Fold
function M.finished(call, result)
  local body, added, removed = rows.diff(result.changes, '  ')
  local exit_code = tonumber(vim.tbl_get(result, 'data', 'exitCode')) or 0
  local notes = added + removed > 0 and { { ' +' .. added, 'AgentLsAdded' }, { ' -' .. removed, 'AgentLsRemoved' } }
    or {}
  notes[#notes + 1] = exit_code ~= 0 and { ' exit ' .. exit_code, 'AgentLsError' } or nil
  local is_edit = body[1] ~= nil and call.event.kind ~= 'execute'
  local output = not result.ok and call.output or result.content ~= '' and result.content or result.message
  if not is_edit and output ~= '' then
    for _, row in ipairs(rows.plain(readable(output), nil, '  ')) do
      row.background = 'AgentLsCode'
      table.insert(body, row)
    end
  end
  local failed = not result.ok or exit_code ~= 0
  local shown = { heading(call, failed and { '✗', 'AgentLsError' } or { '✓', 'AgentLsOk' }, notes) }
  vim.list_extend(shown, body, 1, MAX_FOLDED_ROWS)
  if #body > MAX_FOLDED_ROWS then
    table.insert(shown, { text = '  … ' .. util.count(#body - MAX_FOLDED_ROWS, 'more line'), group = 'AgentLsMuted' })
  end
  local fold = { count = #shown, open = is_edit and added + removed > 0 and #body <= MAX_OPEN_DIFF_ROWS }
  if not result.ok then
    table.insert(shown, { text = '  ' .. util.one_line(result.summary or result.message), group = 'AgentLsWarning' })
  end
  return shown, fold
end

return M
