-- What travels with the next message. The server names it, and drops repeats.
local panel = require('agent-ls.panel')
local server = require('agent-ls.server')
local util = require('agent-ls.util')

local M = {}

--- Items of agent/chat's context. Each change makes a new list, so that a late answer can tell that it is stale.
---@type table[]
M.items = {}
--- One for each item, once the server has answered.
---@type string[]
M.labels = {}

---@alias agent-ls.Lines [integer, integer] The first and the last, from 1.

---@param lines agent-ls.Lines
---@return lsp.Range
function M.range(lines)
  return { start = { line = lines[1] - 1, character = 0 }, ['end'] = { line = lines[2], character = 0 } }
end

---@return table[]? items Those that were attached.
function M.take()
  local items = M.items
  M.items, M.labels = {}, {}
  require('agent-ls.status').redraw()
  return items[1] and items
end

---@param added table[]
---@param buf? integer Where they come from.
function M.add(added, buf)
  local items = vim.list_extend(vim.list_slice(M.items), added)
  M.items = items
  util.async(function()
    if not added[1] then
      return
    end
    server.join(buf)
    local described = server.request('agent/describeContext', { context = items }).items
    if M.items == items then
      M.items, M.labels = {}, {}
      for i, item in ipairs(util.list(described)) do
        M.items[i], M.labels[i] = items[item.index + 1], item.label
      end
      require('agent-ls.status').redraw()
    end
  end)
end

--- Removes an attachment, and asks which where there are several.
---@async
function M.detach()
  local items, labels = M.items, M.labels
  local index = #labels == 1 and 1
    or util.pick(vim.fn.range(1, #labels), 'Remove', 'Nothing is attached.', function(i)
      return labels[i]
    end)
  if index and M.items == items then
    table.remove(items, index)
    M.add(M.take() or {})
  end
end

--- The current buffer or, from the chat, the one beside it.
---@return integer
function M.buffer()
  local win = vim.bo.filetype:find('^agent%-ls%-') and panel.code_window()
  return vim.api.nvim_win_get_buf(win or 0)
end

--- A buffer, or some of its lines. A terminal or other buffer with no file goes as text.
---@param buf integer
---@param lines? agent-ls.Lines
---@return table
function M.text(buf, lines)
  if util.is_file(buf) then
    return { uri = vim.uri_from_bufnr(buf), range = lines and M.range(lines) }
  end
  local name = vim.fs.basename(vim.api.nvim_buf_get_name(buf))
  local label = (name ~= '' and name or 'unnamed buffer') .. (lines and (':%d-%d'):format(lines[1], lines[2]) or '')
  local text = vim.api.nvim_buf_get_lines(buf, lines and lines[1] - 1 or 0, lines and lines[2] or -1, false)
  return { label = label, text = table.concat(text, '\n') .. '\n' }
end

---@param buf integer
---@param lines? agent-ls.Lines
---@return table?
function M.diagnostics(buf, lines)
  local found = vim.tbl_filter(function(d)
    return not lines or lines[1] <= d.range.start.line + 1 and d.range.start.line < lines[2]
  end, require('agent-ls.language.diagnostics').of(buf))
  return found[1] and { uri = vim.uri_from_bufnr(buf), diagnostics = found }
end

--- Where the user is, so that "this function" has a meaning.
---@return table[]? context
function M.cursor()
  local win = panel.code_window()
  if win and util.is_file(vim.api.nvim_win_get_buf(win)) then
    local place = vim.lsp.util.make_position_params(win, 'utf-8')
    return { { uri = place.textDocument.uri, cursor = place.position, implicit = true } }
  end
end

return M
