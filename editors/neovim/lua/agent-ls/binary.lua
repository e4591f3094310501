local util = require('agent-ls.util')

local M = {}

local source = debug.getinfo(1, 'S').source:sub(2)
local plugin = vim.fn.fnamemodify(vim.uv.fs_realpath(source) or source, ':p:h:h:h')
local checkout = vim.fn.fnamemodify(plugin, ':h:h')
local executable = vim.fn.has('win32') == 1 and 'agent-ls.exe' or 'agent-ls'
local built = vim.fs.joinpath(plugin, 'bin', executable)

--- The server's command line, or else how to get one.
---@return string[]? cmd
---@return string? fix
function M.find()
  local cmd = require('agent-ls.config').cmd
  if cmd then
    if vim.fn.executable(cmd[1] or '') == 1 then
      return cmd
    end
    return nil, ('%s cannot be run. Correct `cmd` in setup(), or leave it out.'):format(cmd[1] or 'An empty command')
  end
  for _, candidate in ipairs({ built, executable, vim.fs.joinpath(checkout, executable) }) do
    if vim.fn.executable(candidate) == 1 then
      return { vim.fn.exepath(candidate) }
    end
  end
  return nil, 'agent-ls is not installed. ' .. (M.obstacle() or 'Run :Agent build, or put it on the PATH.')
end

--- Says why the server cannot be built here, if so.
---@return string?
function M.obstacle()
  if not vim.uv.fs_stat(vim.fs.joinpath(checkout, 'cmd', 'agent-ls')) then
    return 'This copy of the plugin has no server source; put a release of agent-ls on the PATH.'
  elseif vim.fn.executable('go') == 0 then
    return 'Install Go (https://go.dev/dl) and run :Agent build, or put a release of agent-ls on the PATH.'
  end
end

--- Builds the server in the plugin's own checkout, or throws.
---@async
function M.build()
  local obstacle = M.obstacle()
  if obstacle then
    error(obstacle, 0)
  end
  util.notify('Building the server…')
  local result = util.await(function(done)
    vim.system({ 'go', 'build', '-o', built, './cmd/agent-ls' }, { cwd = checkout, env = { CGO_ENABLED = '0' } }, done)
  end)
  if result.code ~= 0 then
    error(('go build failed in %s:\n%s'):format(checkout, vim.trim(result.stderr)), 0)
  end
end

return M
