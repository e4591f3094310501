local util = require('agent-ls.util')

local M = {}

local TIMEOUT_MS = 15000

---@param status table The result of agent/status.
local function report(status)
  vim.health.ok('Server version: ' .. status.version)
  local folders = table.concat(util.list(status.workspaceFolders), ', ')
  if folders ~= '' then
    vim.health.ok('Workspace: ' .. folders)
  else
    vim.health.warn('No workspace', 'Start Neovim in a project, or :cd to one.')
  end
  if status.model ~= '' then
    vim.health.ok('Model: ' .. status.model)
  else
    vim.health.error('No model is set up', 'Run :Agent setup, or see :help agent-ls-models')
  end
  if status.sandbox.full then
    vim.health.ok('Sandbox: ' .. status.sandbox.name)
  else
    vim.health.warn('Commands have no full sandbox', util.list(status.sandbox.gaps))
  end
  vim.tbl_map(vim.health.warn, util.list(status.problems))
end

function M.check()
  vim.health.start('agent-ls')
  local cmd, fix = require('agent-ls.binary').find()
  if not cmd then
    return vim.health.error('The server was not found', fix)
  end
  vim.health.ok('Binary: ' .. cmd[1])
  local ok, status
  util.async(function()
    ok, status = pcall(require('agent-ls.server').request, 'agent/status')
  end)
  vim.wait(TIMEOUT_MS, function()
    return ok ~= nil
  end)
  if ok then
    report(status)
  else
    vim.health.error(status or 'The server does not answer', 'Run `agent-ls doctor` in a terminal.')
  end
  if vim.lsp.get_clients({ name = 'agent_ls' })[1] then
    vim.health.warn('A second agent-ls is running', "Remove vim.lsp.enable('agent_ls'); the plugin starts its own.")
  end
  vim.health.info('Log: ' .. vim.fs.joinpath(vim.fn.stdpath('log') --[[@as string]], 'lsp.log'))
end

return M
