-- The folders that the agent may work in.
local M = {}

local REPOSITORY = { '.git', '.jj', '.hg' }
local MANIFEST = { '.agent-ls.toml', 'go.mod', 'Cargo.toml', 'package.json', 'pyproject.toml' }

--- In order of joining; the first owns the conversations. It outlives a restart of the server.
---@type string[]
M.folders = {}

---@param folder string
---@param path string
function M.holds(folder, path)
  return vim.fs.relpath(folder, path) ~= nil
end

---@param folder string?
---@return string?
local function unless_home(folder)
  return folder and not M.holds(folder, vim.uv.os_homedir() or folder) and folder or nil
end

---@param path string
local function project_of(path)
  return unless_home(vim.fs.root(path, REPOSITORY)) or unless_home(vim.fs.root(path, MANIFEST))
end

--- Adds the current folder's project and then a buffer's, unless they are covered already.
---@param buf? integer
---@return lsp.WorkspaceFolder[] added
function M.join(buf)
  local cwd, before = vim.fn.getcwd(), #M.folders
  local function add(folder)
    if folder and not vim.iter(M.folders):any(function(known)
      return M.holds(known, folder)
    end) then
      table.insert(M.folders, folder)
    end
  end
  add(project_of(cwd) or unless_home(cwd))
  if buf and require('agent-ls.util').is_file(buf) then
    add(project_of(vim.api.nvim_buf_get_name(buf)))
  end
  return M.describe(before + 1)
end

---@param from integer
---@return lsp.WorkspaceFolder[]
function M.describe(from)
  return vim.tbl_map(function(folder)
    return { uri = vim.uri_from_fname(folder), name = folder }
  end, vim.list_slice(M.folders, from))
end

return M
