-- What travels with a message.
local panel = require('agent-ls.panel')
local util = require('agent-ls.util')

local M = {}

---@class agent-ls.Attachment
---@field label string
---@field item table An item of agent/chat's context.

---@alias agent-ls.Lines [integer, integer] The first and the last, from 1.

---@param lines agent-ls.Lines
---@return lsp.Range
function M.range(lines)
  return { start = { line = lines[1] - 1, character = 0 }, ['end'] = { line = lines[2], character = 0 } }
end

--- The current buffer or, from the chat, the one beside it.
---@return integer
function M.buffer()
  local win = vim.bo.filetype:find('^agent%-ls%-') and panel.code_window()
  return vim.api.nvim_win_get_buf(win or 0)
end

--- Attaches a buffer, or some of its lines. A terminal or other buffer with no file goes as text.
---@param buf integer
---@param lines? agent-ls.Lines
---@return agent-ls.Attachment
function M.text(buf, lines)
  local name = vim.fs.basename(vim.api.nvim_buf_get_name(buf))
  local label = (name ~= '' and name or 'unnamed buffer') .. (lines and (':%d-%d'):format(lines[1], lines[2]) or '')
  if util.is_file(buf) then
    return { label = label, item = { uri = vim.uri_from_bufnr(buf), range = lines and M.range(lines) } }
  end
  local text = vim.api.nvim_buf_get_lines(buf, lines and lines[1] - 1 or 0, lines and lines[2] or -1, false)
  return { label = label, item = { label = label, text = table.concat(text, '\n') .. '\n' } }
end

---@param buf integer
---@param lines? agent-ls.Lines
---@return agent-ls.Attachment?
function M.diagnostics(buf, lines)
  local name, found = util.name(vim.uri_from_bufnr(buf)), {}
  for _, d in ipairs(require('agent-ls.language.diagnostics').of(buf)) do
    local line = d.range.start.line + 1
    if not lines or lines[1] <= line and line <= lines[2] then
      table.insert(found, ('%s:%d: %s: %s'):format(name, line, vim.diagnostic.severity[d.severity]:lower(), d.message))
    end
  end
  local label = util.count(#found, 'diagnostic')
  return found[1] and { label = label, item = { label = label, text = table.concat(found, '\n') } }
end

--- With nothing attached, the model is told where the user is, so that "this function" has a meaning.
---@param attachments agent-ls.Attachment[]
---@return table[]?
function M.items(attachments)
  local items = vim.tbl_map(function(attachment)
    return attachment.item
  end, attachments)
  local win = panel.code_window()
  if not items[1] and win and util.is_file(vim.api.nvim_win_get_buf(win)) then
    local path, line = vim.api.nvim_buf_get_name(vim.api.nvim_win_get_buf(win)), vim.api.nvim_win_get_cursor(win)[1]
    local root = require('agent-ls.workspace').folders[1]
    local place = ('%s:%d'):format(root and vim.fs.relpath(root, path) or path, line)
    items[1] = { label = 'cursor at ' .. place, text = "The user's cursor is at " .. place }
  end
  return items[1] and items
end

return M
