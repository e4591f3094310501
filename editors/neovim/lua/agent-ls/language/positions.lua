-- Converts columns between the position encodings of two servers.
local util = require('agent-ls.util')

local M = {}

---@param uri string
---@return string[]
local function read(uri)
  local buf = util.loaded_buffer(uri)
  if buf then
    return vim.api.nvim_buf_get_lines(buf, 0, -1, false)
  end
  -- This drops a BOM and carriage returns, as loading does.
  local ok, lines = pcall(vim.fn.readfile, vim.uri_to_fname(uri))
  return ok and lines or {}
end

--- Rewrites, in place, every position in a request's params or its result.
---@param message any
---@param uri string? The document of the positions that name none.
---@param from 'utf-8'|'utf-16'|'utf-32'
---@param to 'utf-8'|'utf-16'|'utf-32'
function M.convert(message, uri, from, to)
  local texts, done = vim.defaulttable(read), {}
  local function walk(value, document)
    if type(value) ~= 'table' or done[value] then
      return
    end
    done[value] = true
    if type(value.line) == 'number' and type(value.character) == 'number' then
      local line = document and texts[document][value.line + 1]
      if line then
        value.character = vim.str_utfindex(line, to, vim.str_byteindex(line, from, value.character, false), false)
      end
      return
    end
    document = value.targetUri or value.uri or vim.tbl_get(value, 'textDocument', 'uri') or document
    for key, child in pairs(value) do
      -- A workspace edit's `changes` are keyed by URI.
      local is_uri = type(key) == 'string' and key:find('^file:')
      walk(child, is_uri and key or key == 'originSelectionRange' and uri or document)
    end
  end
  if from ~= to then
    walk(message, uri)
  end
end

return M
