local t = require('helpers')
local T = {}

local BEFORE = 'first\n1\n2\n3\nsecond\n4\n5\n6\nthird\n'

local function change_two_files()
  t.unasked()
  t.write('b.txt', 'milk\n')
  t.open('a.txt', BEFORE)
  local edit = t.edit('a.txt', 'first', 'FIRST', 'second', 'SECOND', 'third\n', '')
  t.turn('change them', edit, t.edit('b.txt', 'milk', 'tea'), { text = 'Done.' })
  vim.cmd('Agent toggle')
  t.status('Agent: 4 hunks to review')
end

T['marks hunks, and keeps or reverts each'] = function()
  change_two_files()
  t.same(
    vim.tbl_map(function(entry)
      return vim.fn.bufname(entry.bufnr):match('%w+%.txt') .. ' ' .. entry.text
    end, vim.fn.getqflist()),
    { 'a.txt edit, 3 hunks to review', 'b.txt edit, 1 hunk to review' }
  )
  for _, shown in ipairs({ 'first', '+ FIRST', 'second', '+ SECOND', 'third' }) do
    t.has(t.screen(), shown)
  end
  t.keys('gg<Plug>(agent-ls-keep)')
  t.status('Agent: 3 hunks to review')
  t.lacks(t.screen(), 'first')
  t.keys('otyped<Esc><Plug>(agent-ls-next)')
  t.wait(function()
    return vim.fn.getline('.') == 'SECOND'
  end)
  t.keys('<Plug>(agent-ls-revert)')
  t.status('Agent: 2 hunks to review')
  t.keys('G<Plug>(agent-ls-revert)')
  t.status('Agent: 1 hunk to review')
  t.same(t.text(), 'FIRST\ntyped\n1\n2\n3\nsecond\n4\n5\n6\nthird')
  t.keys('<Plug>(agent-ls-prev)')
  t.sees('+ tea')
  t.sees('milk')
  t.keys(':Agent keep file<CR>')
  t.status('')
end

T['reverts a file or the rest of a turn, and undoes all of it'] = function()
  change_two_files()
  t.keys('gg:Agent keep<CR>')
  t.status('Agent: 3 hunks to review')
  vim.cmd('Agent revert file')
  t.status('Agent: 1 hunk to review')
  t.same({ t.read('a.txt'), t.read('b.txt') }, { (BEFORE:gsub('first', 'FIRST')), 'tea\n' })
  vim.cmd('Agent revert turn')
  t.status('')
  t.same({ t.read('a.txt'), t.read('b.txt') }, { (BEFORE:gsub('first', 'FIRST')), 'milk\n' })
  vim.cmd('Agent undo')
  t.told('Restored')
  t.same(t.read('a.txt'), BEFORE)
  vim.cmd('Agent redo')
  t.status('Agent: 4 hunks to review')
  vim.cmd('Agent keep turn')
  t.status('')
end

T['follows u, earlier turns and conflicts'] = function()
  change_two_files()
  t.keys('u')
  t.status('Agent: 1 hunk to review')
  t.keys('<C-r>')
  t.status('Agent: 4 hunks to review')
  t.turn('add one', t.call('file_write', { path = 'c.txt', content = 'new\n' }), { text = 'Done.' })
  t.status('Agent: 5 hunks to review')
  vim.cmd('Agent revert turn')
  t.status('Agent: 4 hunks to review')
  t.same(t.read('c.txt'), nil)
  t.turn('again', t.edit('a.txt', '2', 'two'), { text = 'Done.' })
  t.keys(':3<CR>ccmine<Esc>')
  t.sees('! mine')
  vim.cmd('Agent revert')
  t.told('a.txt: ')
  t.same(vim.fn.getline(3), 'mine')
  vim.cmd('Agent review')
  t.sees('Agent changes')
end

T['reverts anyway, and redo gives the text back'] = function()
  change_two_files()
  t.keys('ggccmine<Esc>')
  t.sees('! mine')
  vim.cmd('Agent revert file')
  t.told('line 1 stays')
  t.told(':Agent revert anyway')
  t.same(t.text(), (BEFORE:gsub('first', 'mine'):gsub('\n$', '')))
  vim.cmd('Agent revert anyway')
  t.wait(function()
    return t.text() .. '\n' == BEFORE
  end)
  t.told('a.txt needs saving')
  vim.cmd('Agent redo')
  t.sees('! mine')
end

T['brings reverted hunks back into review after u'] = function()
  change_two_files()
  vim.cmd('Agent revert file')
  t.status('Agent: 1 hunk to review')
  t.keys('u')
  t.status('Agent: 4 hunks to review')
end

T['keeps its marks in place when a formatter replaces every line'] = function()
  change_two_files()
  t.keys(':call nvim_buf_set_lines(0, 0, -1, 1, getline(1, "$"))<CR>:write<CR>')
  t.sees('+ SECOND')
end

T['learns what another window has kept, when it gets the focus'] = function()
  change_two_files()
  local config = t.client().config
  local other =
    assert(vim.lsp.start({ name = 'other', cmd = config.cmd, root_dir = config.root_dir }, { attach = false }))
  local client = assert(vim.lsp.get_client_by_id(other))
  t.wait(function()
    return client.initialized
  end)
  client:request_sync('agent/keep', { uris = { vim.uri_from_bufnr(0) } }, 20000)
  vim.cmd.doautocmd('FocusGained')
  t.status('Agent: 1 hunk to review')
end

T['keeps a reformatted hunk in review'] = function()
  t.unasked()
  t.open('a.py', 'x = 0\n')
  t.turn('change it', t.edit('a.py', 'x = 0', "x='a'"), { text = 'Done.' })
  vim.cmd('Agent toggle')
  t.keys('ggccx = "a"<Esc>:write<CR>')
  t.sees('+ x = "a"')
  vim.cmd('Agent revert')
  t.status('')
  t.same(t.read('a.py'), 'x = 0\n')
end

T['asks before it undoes what was only observed'] = function()
  t.unasked()
  t.open('a.txt', BEFORE)
  t.turn('make it', t.call('shell_run', { command = 'echo x > made.txt', unsandboxed = true }), { text = 'Done.' })
  vim.cmd('Agent undo')
  t.sees('Also undo the changes to made.txt')
  vim.cmd('Agent deny')
  t.told('Kept the observed changes to made.txt')
  t.same(t.read('made.txt'), 'x\n')
end

T['keeps unreviewed changes in view over a changed message, a new conversation and a restart'] = function()
  change_two_files()
  t.script({ text = 'Other words.' })
  t.pick('change them')
  vim.cmd('Agent resend')
  t.sees('Changing a message')
  t.keys(' not<C-s>')
  t.finish()
  t.keys('<Esc>gN<Esc>')
  t.restart()
  t.sees('4 to review')
  t.sees('+ FIRST')
  vim.cmd('Agent keep all')
  t.status('')
end

T['reverts a hunk while the turn goes on, and the model is told'] = function()
  t.unasked()
  t.open('a.txt', BEFORE)
  local wait = t.call('directory_list', { path = '.' })
  wait.hold = true
  t.script(t.edit('a.txt', 'first', 'FIRST', 'second', 'SECOND'), wait, { text = 'Done.' })
  vim.cmd('Agent change it')
  t.sees('2 to review')
  t.model('GET', 'requests?wait=2')
  t.keys('gg:Agent revert<CR>')
  t.sees('1 to review')
  t.release()
  t.same(t.finish().stopReason, 'end')
  t.same(t.read('a.txt'), (BEFORE:gsub('second', 'SECOND')))
  assert(t.sent():find('user [^\n]*a%.txt'), t.sent())
end

T['shows the diff of one turn, without later changes'] = function()
  t.unasked()
  t.open('a.txt', 'one\ntwo\n')
  t.turn('first', t.edit('a.txt', 'one', 'ONE'), { text = 'Done.' })
  t.turn('second', t.edit('a.txt', 'two', 'TWO'), { text = 'Done.' })
  t.keys('Gotyped<Esc>:Agent<CR><Esc><Tab>ggd')
  t.sees('a.txt, after the turn')
  t.same({ t.text(vim.fn.winbufnr(1)), t.text(vim.fn.winbufnr(2)), vim.wo.diff }, { 'one\ntwo', 'ONE\ntwo', true })
  t.keys('q')
  t.same(vim.fn.tabpagenr('$'), 1)
end

T['lists what undo will do, and reverts anyway from there'] = function()
  change_two_files()
  t.keys('ggccmine<Esc>:Agent undo preview<CR>')
  t.sees('restore    b.txt')
  t.sees('conflict   a.txt')
  t.keys('q')
  t.same(t.read('b.txt'), 'tea\n')
  t.keys(':Agent undo preview<CR>')
  t.sees('A revert anyway')
  t.keys('A')
  t.status('')
  t.same({ t.text() .. '\n', t.read('b.txt') }, { BEFORE, 'milk\n' })
end

return T
