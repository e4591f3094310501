local server = require('agent-ls.server')

local M = {}

local WORDS = { '()`([^`]+)`()', '()"([^"]+)"()', "()'([^']+)'()", '()([^%s`\'"()<>%[%],*]+)()' }

--- The words of a line, quoted or bare, that may name a file. Those at a column come first.
---@param text string
---@param column integer
---@return string[]
local function references(text, column)
  local near, far = {}, {}
  for _, pattern in ipairs(WORDS) do
    for from, word, to in text:gmatch(pattern) do
      word = word:gsub('^@', ''):gsub('[.:;!?]+$', ''):gsub('[:#]L?(%d+).*', ':%1')
      table.insert(from <= column and column < to and near or far, word)
    end
  end
  return vim.list_extend(near, far)
end

--- Goes to the file that the chat's cursor is on.
---@async
function M.jump()
  local jump = require('agent-ls.panel').jump
  local row = require('agent-ls.chat.transcript').rows[vim.fn.line('.')] or { text = '' }
  if row.path and vim.fn.filereadable(row.path) == 1 then
    return jump(row.path, row.line)
  end
  for _, reference in ipairs(references(row.text, vim.fn.col('.'))) do
    local found = reference ~= '' and server.request('agent/resolvePath', { reference = reference }) or {}
    if found.uri and not found.directory then
      return jump(vim.uri_to_fname(found.uri), found.range and found.range.start.line + 1)
    end
  end
  require('agent-ls.util').notify('This line names no file.')
end

return M
