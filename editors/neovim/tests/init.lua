-- Runs one scenario as a coroutine beside Neovim's main loop, so that keys and modes are real.
local tests = vim.fs.dirname(debug.getinfo(1, 'S').source:sub(2))
package.path = tests .. '/?.lua;' .. package.path
local t = require('helpers')
vim.opt.runtimepath:prepend(t.plugin)
vim.o.more, vim.o.showmode = false, false
-- It is off by default for root.
vim.o.modeline = true
require('agent-ls').setup({ autostart = false })

local function run()
  local ok, err = xpcall(function()
    require('agent-ls').setup({ cmd = { vim.env.SERVER }, settings = t.model('GET', 'settings') })
    dofile(vim.env.SPEC)[vim.env.SCENARIO]()
    t.same(t.model('GET', 'faults'), {})
    t.lacks(vim.fn.execute('messages'), 'stack traceback')
    t.lacks(t.notified(), '.lua:')
  end, debug.traceback)
  if not ok then
    io.stderr:write(('\n%s\n%s\nNotifications: %s\n'):format(err, t.screen(), t.notified()))
  end
  for _, client in ipairs(vim.lsp.get_clients()) do
    client:stop()
  end
  vim.wait(2000, function()
    return not vim.lsp.get_clients()[1]
  end, 10)
  vim.cmd(ok and 'qall!' or 'cquit')
end

vim.api.nvim_create_autocmd('VimEnter', {
  callback = function()
    vim.schedule(coroutine.wrap(run))
  end,
})
