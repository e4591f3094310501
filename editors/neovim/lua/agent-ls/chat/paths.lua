local panel = require('agent-ls.panel')

local M = {}

---@param path string
---@return string?
local function resolve(path)
  local candidates = vim.tbl_map(function(folder)
    return vim.fs.joinpath(folder, path)
  end, require('agent-ls.workspace').folders)
  table.insert(candidates, path)
  return vim.iter(candidates):find(function(candidate)
    return (vim.uv.fs_stat(candidate) or {}).type == 'file'
  end)
end

--- Finds the files that a line names, bare or quoted, and prefers the one at a column.
---@param text string
---@param column integer
---@return string? path, integer? line
local function find(text, column)
  local first_path, first_line
  for _, pattern in ipairs({ '()`([^`]+)`()', '()"([^"]+)"()', "()'([^']+)'()", '()([^%s`\'"()<>%[%],*]+)()' }) do
    for from, word, to in text:gmatch(pattern) do
      local name, line = word:match('^(.-)[:#]L?(%d+)')
      local path = resolve(((name or word):gsub('^@', ''):gsub('[.:;!?]+$', '')))
      if path and from <= column and column < to then
        return path, tonumber(line)
      elseif path and not first_path then
        first_path, first_line = path, tonumber(line)
      end
    end
  end
  return first_path, first_line
end

--- Goes to the file that the chat's cursor is on.
function M.jump()
  local row = require('agent-ls.chat.transcript').rows[vim.fn.line('.')] or { text = '' }
  local path, line = row.path and resolve(row.path), row.line
  if not path then
    path, line = find(row.text, vim.fn.col('.'))
  end
  if not path then
    return require('agent-ls.util').notify('This line names no file.')
  end
  panel.jump(path, line and math.floor(line))
end

return M
