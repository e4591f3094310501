-- Drives a Neovim that has the plugin only from its init.lua.
local function wait(condition)
  assert(vim.wait(65000, condition, 20), 'timed out')
end

local function check()
  local told = ''
  vim.notify = function(message)
    told = message
  end
  require('agent-ls').setup({ settings = vim.json.decode(vim.fn.readblob('../settings.json')) })
  vim.cmd('Agent build')
  wait(function()
    return not told:find('Building')
  end)
  assert(told:find('The server is running'), told)
  local binary = vim.lsp.get_clients()[1].config.cmd[1]
  assert(vim.startswith(binary, vim.env.HOME), binary)
  vim.cmd('Agent say something')
  wait(function()
    return require('agent-ls').statusline() == ''
  end)
  io.write(table.concat(vim.fn.getbufline('agent-ls://chat', 1, '$'), '\n'))
  vim.cmd.help('agent-ls-keys')
  vim.cmd.checkhealth('agent-ls')
  wait(function()
    return vim.fn.search('Model: test/scripted') > 0
  end)
end

local ok, err = pcall(check)
io.stderr:write(err or '')
vim.cmd(ok and 'qall!' or 'cquit')
