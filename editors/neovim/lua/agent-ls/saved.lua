-- The providers and keys that :Agent setup has saved. They are in the server's state folder, which is hidden from
-- the model and its commands, and stays out of a repository of dotfiles.
local M = {}

local VERSION = 1

function M.path()
  local state = vim.env.XDG_STATE_HOME or ''
  state = state ~= '' and state or vim.fs.joinpath(assert(vim.uv.os_homedir()), '.local', 'state')
  return vim.fs.joinpath(state, 'agent-ls', 'neovim.json')
end

--- Throws where the file cannot be understood, so that it is never written over.
---@return table settings
function M.read()
  if not vim.uv.fs_stat(M.path()) then
    return {}
  end
  local ok, stored = pcall(function()
    return vim.json.decode(vim.fn.readblob(M.path()))
  end)
  if not (ok and type(stored) == 'table' and stored.version == VERSION and type(stored.settings) == 'table') then
    error(('%s is damaged, or from a later version. Delete it, and run :Agent setup.'):format(M.path()), 0)
  end
  return stored.settings
end

---@param settings table
function M.write(settings)
  local temporary = M.path() .. '.' .. vim.uv.os_getpid()
  vim.fn.mkdir(vim.fs.dirname(temporary), 'p', '0700')
  local file = assert(vim.uv.fs_open(temporary, 'w', tonumber('600', 8)))
  local written, err = vim.uv.fs_write(file, vim.json.encode({ version = VERSION, settings = settings }))
  vim.uv.fs_close(file)
  assert(written, err)
  assert(vim.uv.fs_rename(temporary, M.path()))
end

--- Adds them to the settings of setup(). A saved key has replaced a refused one, so it wins; a saved model does not.
---@param settings table?
---@return table?
function M.over(settings)
  local ok, stored = pcall(M.read)
  if not ok then
    require('agent-ls.util').warn(tostring(stored))
  end
  if not (ok and next(stored)) then
    return settings
  end
  return vim.tbl_deep_extend('force', settings or {}, stored, { model = settings and settings.model })
end

return M
