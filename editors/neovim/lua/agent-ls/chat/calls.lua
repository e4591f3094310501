-- How a tool call looks: a line while it runs, with the end of its output; then a fold.
local rows = require('agent-ls.rows')
local util = require('agent-ls.util')

local M = {}

local LIVE_LINES, LIVE_BYTES = 6, 2048
local MAX_FOLDED_ROWS = 1000

---@class agent-ls.Call
---@field block agent-ls.Block
---@field event agent-ls.Event
---@field output string The latest of it.

---@param call agent-ls.Call
---@param icon [string, string]
---@param notes [string, string?][]
local function heading(call, icon, notes)
  local row = rows.join(vim.list_extend({ icon, { ' ' .. util.one_line(call.event.summary or '') } }, notes))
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

---@param call agent-ls.Call
---@param result agent-ls.ToolResult
---@return agent-ls.Row[]
function M.finished(call, result)
  local body, added, removed = rows.diff(result.changes, '  ')
  local exit_code = tonumber(vim.tbl_get(result, 'data', 'exitCode')) or 0
  local notes = {}
  if added + removed > 0 then
    notes = { { ' +' .. added, 'AgentLsAdded' }, { ' -' .. removed, 'AgentLsRemoved' } }
  end
  local failed = not result.ok or exit_code ~= 0
  if failed then
    local why = result.ok and 'exit ' .. exit_code or util.one_line(result.summary or result.message)
    table.insert(notes, { ' ' .. why, 'AgentLsMuted' })
  end
  local content = result.content ~= '' and result.content or result.message
  vim.list_extend(body, rows.plain(readable(content), 'AgentLsMuted', '  '))
  local shown = { heading(call, failed and { '✗', 'AgentLsError' } or { '✓', 'AgentLsOk' }, notes) }
  vim.list_extend(shown, body, 1, MAX_FOLDED_ROWS)
  if #body > MAX_FOLDED_ROWS then
    table.insert(shown, { text = '  … ' .. util.count(#body - MAX_FOLDED_ROWS, 'more line'), group = 'AgentLsMuted' })
  end
  return shown
end

return M
