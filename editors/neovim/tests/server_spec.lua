local t = require('helpers')
local T = {}

T['takes no key, and completes its subcommands'] = function()
  local ours = vim.tbl_filter(function(map)
    return (map.rhs or ''):find('Agent')
  end, vim.api.nvim_get_keymap(''))
  assert(#ours > 0)
  for _, map in ipairs(ours) do
    t.has(map.lhs, '<Plug>(agent-ls-')
  end
  t.same(vim.fn.getcompletion('Agent rev', 'cmdline'), { 'revert', 'review', 'revoke' })
  t.same(vim.fn.getcompletion('1Agent keep ', 'cmdline'), { 'all', 'file', 'hunk', 'turn' })
  local help = t.read(t.plugin .. '/doc/agent-ls.txt')
  for _, name in ipairs(vim.fn.getcompletion('Agent ', 'cmdline')) do
    t.has(help, '*:Agent-' .. name .. '*')
  end
  vim.cmd('Agent reveiw')
  t.told('is no subcommand')
  t.has(select(2, pcall(require('agent-ls').setup, { widht = 1 })), 'no option "widht"')
  t.same(vim.lsp.get_clients(), {})
end

T['adds another project only when asked from it'] = function()
  local other = vim.env.HOME .. '/other'
  vim.fn.mkdir(other .. '/.git', 'p')
  t.write(other .. '/b.txt', 'plum\n')
  t.open(other .. '/a.txt', '')
  t.open('mine.txt', '')
  t.turn('read it', t.call('file_read', { path = other .. '/b.txt' }), { text = 'No.' })
  t.lacks(t.sent(), 'plum')
  vim.cmd.buffer('a.txt')
  t.turn('read it', t.call('file_read', { path = other .. '/b.txt' }), { text = 'Yes.' })
  t.has(t.sent(), 'plum')
  t.same({ #vim.lsp.get_clients(), vim.tbl_count(t.client().attached_buffers) }, { 1, 2 })
end

T['keeps the message while the server is missing'] = function()
  require('agent-ls').setup({ cmd = { 'no-such-agent-ls' } })
  t.keys(':Agent<CR>my long message<C-s>')
  t.wait(function()
    return t.text('input') == 'my long message'
  end)
  t.has(t.text('chat'), 'Correct `cmd` in setup()')
  require('agent-ls').setup({ cmd = { vim.v.progpath, '--no-such-flag' } })
  t.keys('<C-s>')
  t.sees('The server did not start')
  require('agent-ls').setup({ cmd = { vim.env.SERVER } })
  t.script({ text = 'Here.' })
  t.keys('<C-s>')
  t.finish()
  t.has(t.sent(), 'my long message')
end

T['says what to set where there is no model'] = function()
  require('agent-ls.config').settings = nil
  -- An Ollama on the PATH would be taken for the model.
  vim.env.PATH = vim.fs.dirname(vim.env.SERVER)
  t.keys(':Agent<CR>')
  t.sees('ANTHROPIC_API_KEY')
  t.keys('hello<C-s>')
  t.wait(function()
    return t.text('input') == 'hello'
  end)
  t.same(select(2, t.text('chat'):gsub('No model is set up', '')), 1)
  t.keys('<Esc>:checkhealth agent-ls<CR>')
  t.sees('No model is set up')
end

T['goes on after the server dies'] = function()
  t.turn('remember plum', { text = 'Noted.' })
  t.script(t.call('file_write', { path = 'x', content = '' }))
  t.keys(':Agent<CR>write it<C-s>')
  t.sees('Allow?')
  t.keys('and hurry<C-s>')
  local children = vim.api.nvim_get_proc_children(vim.fn.getpid())
  t.same(#children, 1)
  vim.uv.kill(children[1], 'sigkill')
  t.same(t.finish().stopReason, 'error')
  t.has(t.text('chat'), ':Agent restart')
  t.same({ t.text('input'), t.window('question') }, { 'and hurry' })
  vim.cmd('Agent restart')
  t.told('The server is running.')
  local first = t.client().id
  vim.cmd('Agent restart')
  t.wait(function()
    return t.client() and t.client().id ~= first
  end)
  t.script({ text = 'Plum.' })
  t.keys('<C-s>')
  t.same(t.finish().stopReason, 'end')
  t.has(t.sent(), 'remember plum')
end

--- Installs a copy by the README's own lines, builds its server, and runs a turn.
local function install_with(manager)
  local clone, root = vim.env.HOME .. '/agent-ls', vim.fn.fnamemodify(t.plugin, ':h:h')
  t.run({ 'git', 'init', '-q', clone })
  local git = { 'git', '-c', 'user.name=Test', '-c', 'user.email=test@example.com', '--work-tree', root }
  local sources = { 'go.mod', 'go.sum', 'cmd', 'lsp', 'agent', 'tools', 'internal', 'editors/neovim' }
  t.run(vim.list_extend(vim.list_extend({ unpack(git) }, { 'add' }), sources), { cwd = clone })
  t.run(vim.list_extend(git, { 'commit', '-qm', 'Copy' }), { cwd = clone })

  local blocks = vim.iter(t.read(t.plugin .. '/README.md'):gmatch('```lua\n(.-)```')):totable()
  local install = blocks[1]:gsub('AGENT_LS_URL', vim.uri_from_fname(clone))
  if manager == 'lazy.nvim' then
    -- This stands in for lazy.nvim, which clones a plugin and calls its config.
    t.run({ 'git', 'clone', '-q', clone, clone .. '-lazy' })
    install = ('local spec = %s\nspec.config({ dir = %q })'):format(blocks[2], clone .. '-lazy')
  end
  t.write('../init.lua', 'vim.fn.confirm = function() return 1 end\n' .. install)
  t.write('../settings.json', vim.json.encode(t.model('GET', 'settings')))
  t.script({ text = 'Installed.' })
  t.write('a.txt', 'one\n')
  local driver = { vim.v.progpath, '--headless', '-n', '-i', 'NONE', '-u', '../init.lua', 'a.txt' }
  vim.list_extend(driver, { '-c', 'luafile ' .. vim.fn.fnameescape(t.plugin .. '/tests/installed.lua') })
  local path = vim.env.PATH:sub(#vim.fs.dirname(vim.env.SERVER) + 2)
  -- Without paths in it, the build cache also serves a checkout in another folder.
  t.has(t.run(driver, { env = { PATH = path, GOFLAGS = '-trimpath' } }), 'Installed.')
end

T['installs with vim.pack, where Neovim has it'] = t.needs('git', function()
  install_with(vim.pack and 'vim.pack' or 'lazy.nvim')
end)

T['installs by the recipe for lazy.nvim'] = t.needs('git', function()
  install_with('lazy.nvim')
end)

T['attaches to the first file by itself'] = function()
  local cmd = { vim.v.progpath, '--headless', '--clean', '-n', '--cmd', 'set rtp^=' .. vim.fn.fnameescape(t.plugin) }
  local report = 'autocmd LspAttach * lua io.write(vim.lsp.get_clients()[1].name) vim.schedule(vim.cmd.quit)'
  t.same(t.run(vim.list_extend(cmd, { '--cmd', report, 'no-filetype' })), 'agent-ls')
end

return T
