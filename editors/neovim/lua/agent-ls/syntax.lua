-- Highlights code by Vim's syntax files. Neovim has those for every language, and Tree-sitter parsers for few.
local M = {}

local MAX_COLUMNS = 240

--- A hidden buffer for each filetype, as loading a syntax file takes milliseconds.
---@type table<string, integer>
local buffers = {}

--- A model names the language, and the folder of syntax files also holds tools, such as nosyntax.vim.
---@param filetype string
function M.knows(filetype)
  return vim.api.nvim_get_runtime_file(('ftplugin/%s.*'):format(filetype), false)[1] ~= nil
end

--- Must not be called while the screen is being drawn.
---@param lines string[]
---@param filetype string
---@param first integer The first line to highlight. Those above it give its context.
---@return table<integer, [integer, integer, string][]> spans By line.
function M.spans(lines, filetype, first)
  if not (buffers[filetype] and vim.api.nvim_buf_is_loaded(buffers[filetype])) then
    buffers[filetype] = vim.api.nvim_create_buf(false, true)
    vim.bo[buffers[filetype]].undolevels, vim.bo[buffers[filetype]].syntax = -1, filetype
  end
  local found = {}
  vim.api.nvim_buf_set_lines(buffers[filetype], 0, -1, false, lines)
  vim.api.nvim_buf_call(buffers[filetype], function()
    for line = first, #lines do
      local ids, from =
        vim.fn.map(vim.fn.range(1, math.min(#lines[line], MAX_COLUMNS)), 'synID(' .. line .. ',v:val,1)'), 0
      found[line] = {}
      for column, id in ipairs(ids) do
        if id ~= ids[column + 1] then
          found[line][#found[line] + 1] = id ~= 0 and { from, column, vim.fn.synIDattr(id, 'name') } or nil
          from = column
        end
      end
    end
  end)
  return found
end

return M
