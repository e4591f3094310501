-- The editor's other language servers, and the hidden buffers through which they see unopened files.
local buffers = require('agent-ls.buffers')
local util = require('agent-ls.util')

local M = {}

local MAX_BORROWED_BYTES = 2 * 1024 * 1024
local BORROW_MS = 120000
-- How long a running server may take to find a buffer's root, and attach.
local ATTACH_TIMEOUT_MS = 500

---@type table<integer, true>
local borrowed = {}
local expiry = assert(vim.uv.new_timer())

--- Includes those that are still starting.
---@param buf? integer
---@return vim.lsp.Client[]
function M.others(buf)
  return vim.tbl_filter(function(client)
    local name = client.server_info and client.server_info.name or client.name
    return name ~= 'agent-ls' and not client:is_stopped()
  end, vim.lsp.get_clients({ bufnr = buf, _uninitialized = true }))
end

--- Unloads the hidden buffers that the user has not taken up meanwhile.
function M.release()
  for buf in pairs(borrowed) do
    local unused = util.is_file(buf) and not vim.bo[buf].buflisted and not vim.fn.win_findbuf(buf)[1]
    if unused and not vim.bo[buf].modified then
      pcall(vim.api.nvim_buf_delete, buf, { unload = true })
    end
  end
  borrowed = {}
end

---@param buf integer
local function awaits_server(buf)
  return not M.others(buf)[1]
    and vim.iter(M.others()):any(function(client)
      return vim.list_contains(client.config.filetypes or {}, vim.bo[buf].filetype)
    end)
end

--- Returns the buffers of those files that can have one, with their current text and their servers.
---@async
---@param uris string[]
---@return table<string, integer>
function M.open(uris)
  local found, loaded = {}, {}
  for _, uri in ipairs(uris) do
    local stat = vim.uv.fs_stat(vim.uri_to_fname(uri))
    found[uri] = util.loaded_buffer(uri)
    if found[uri] then
      buffers.reload(found[uri])
    elseif stat and stat.type == 'file' and stat.size <= MAX_BORROWED_BYTES then
      found[uri] = buffers.load(uri)
      borrowed[found[uri]] = true
      table.insert(loaded, found[uri])
    end
  end
  expiry:start(BORROW_MS, 0, vim.schedule_wrap(M.release))
  -- Neovim starts servers, and reports what it sent them, on the next turn of its loop.
  util.await(vim.schedule)
  util.poll(ATTACH_TIMEOUT_MS, function()
    return not vim.iter(loaded):filter(util.is_file):any(awaits_server)
  end)
  return found
end

--- Brings buffers and servers up to date with the disk. On Linux, Neovim watches no files for them.
---@param uris string[]
function M.files_changed(uris)
  local kinds, changes = vim.lsp.protocol.FileChangeType, {}
  for _, uri in ipairs(uris) do
    local buf, exists = util.loaded_buffer(uri), vim.uv.fs_stat(vim.uri_to_fname(uri))
    if buf and borrowed[buf] and not exists and not vim.bo[buf].buflisted then
      pcall(vim.api.nvim_buf_delete, buf, {})
    elseif buf then
      buffers.reload(buf)
    elseif exists then
      -- It may be new, and some servers ignore a change to a file that they do not know.
      table.insert(changes, { uri = uri, type = kinds.Created })
    end
    table.insert(changes, { uri = uri, type = exists and kinds.Changed or kinds.Deleted })
  end
  for _, client in ipairs(M.others()) do
    if client.initialized then
      client:notify('workspace/didChangeWatchedFiles', { changes = changes })
    end
  end
end

return M
