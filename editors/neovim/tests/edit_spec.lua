local t = require('helpers')
local T = {}

T['changes a selection in place, shows its remark, and one u undoes both calls'] = function()
  t.open('a.txt', 'one\né😀 two\nthree\n')
  vim.api.nvim_create_autocmd('BufWritePre', { command = 'normal! ggdd' })
  local first = t.edit('a.txt', 'two', '2', 'three', '3')
  first.hold = true
  t.script(first, t.edit('a.txt', '3', 'III'), { text = 'Mind the numerals.' })
  t.keys('jVj:Agent keep them short<CR>')
  t.sees('test/scripted is editing')
  t.release()
  t.finish()
  t.has(t.sent(1), 'é😀 two\nthree')
  t.same({ t.read('a.txt'), vim.bo.modified, t.window('chat') }, { 'one\né😀 2\nIII\n', false })
  t.sees('Mind the numerals.')
  t.lacks(t.screen(), 'editing')
  t.keys('u')
  t.same(t.text(), 'one\né😀 two\nthree')
end

T['keeps typing between two calls of an inline edit as its own undo step'] = function()
  t.open('a.txt', 'one\ntwo\nthree\n')
  local second = t.edit('a.txt', 'two', '2')
  second.hold = true
  t.script(t.edit('a.txt', 'one', '1'), second, { text = 'Done.' })
  t.keys(':1,2Agent use digits<CR>')
  t.model('GET', 'requests?wait=2')
  t.keys('GA!<Esc>')
  t.release()
  t.finish()
  t.keys('u')
  t.same(t.text(), '1\ntwo\nthree!')
end

T['asks beyond the selection, and shows an answer that changes nothing'] = function()
  t.open('a.txt', 'one\ntwo\n')
  t.script(t.edit('a.txt', 'two', '2'), { text = 'It is a number.' })
  t.keys('V<Plug>(agent-ls-edit)shorten<CR>')
  t.sees('Allow?')
  vim.cmd('Agent deny')
  t.finish()
  t.same(t.text(), 'one\ntwo')
  vim.cmd('1Agent what is it')
  t.sees('It is a number.')
end

T['keeps unsaved typing apart from an edit'] = function()
  t.unasked()
  t.open('a.txt', '\239\187\191milk\r\n')
  local step = t.edit('a.txt', 'milk', 'tea')
  step.hold = true
  t.script(step, { text = 'Done.' })
  t.keys(':Agent swap it<CR>obread')
  t.release()
  t.finish()
  t.keys('s<Esc>')
  t.same({ t.text(), t.read('a.txt') }, { 'tea\nbreads', '\239\187\191milk\r\n' })
  t.keys('uu')
  t.same(t.text(), 'milk\nbread')
end

T['edits and reverts a file with a BOM, CRLF and an odd path'] = function()
  local path = 'é 100% #1 [a]/%20 #[b].txt'
  t.unasked()
  t.open(path, '\u{feff}milk\r\nend\r\n')
  t.turn('swap it', t.edit(path, 'milk\n', 'tea\nrum\n'), { text = 'Done.' })
  t.same(t.read(path), '\u{feff}tea\r\nrum\r\nend\r\n')
  t.status('Agent: 1 hunk to review')
  vim.cmd('Agent revert file')
  t.status('')
  t.same(t.read(path), '\u{feff}milk\r\nend\r\n')
end

T['says why it leaves a buffer that is not modifiable'] = function()
  t.unasked()
  t.open('a.txt', 'milk\n')
  vim.bo.modifiable = false
  t.turn('swap it', t.edit('a.txt', 'milk', 'tea'), { text = 'Done.' })
  t.told(':set modifiable')
  t.same(t.read('a.txt'), 'milk\n')
end

T['lands edits at both ends of a buffer exactly'] = function()
  t.unasked()
  for i, case in ipairs({
    { 'a\n', 'a\nb\n' },
    { 'a\r\n', 'a\r\nb\r\n\r\n' },
    { 'a\nb\n', 'a\n' },
    { 'a\nb\n', 'z\na\nB\nc\n' },
    { 'a\n\n', 'a\n\n\n' },
    { '', 'a\nb\n' },
  }) do
    local path = i .. '.txt'
    t.open(path, case[1])
    local write = t.call('file_write', { path = path, content = case[2] })
    t.turn('write it', t.call('file_read', { path = path }), write, { text = 'Done.' })
    t.same(t.read(path), case[2])
  end
end

T['refuses the stale edits that Neovim would apply'] = function()
  local a, b = t.open('a.txt', 'a\n'), t.open('b.txt', 'b\n')
  t.turn('hi', { text = 'Hello.' })
  local function apply(...)
    local changes = vim.tbl_map(function(target)
      local start = { line = 0, character = 0 }
      return {
        textDocument = { uri = vim.uri_from_bufnr(target[1]), version = target[2] },
        edits = { { range = { start = start, ['end'] = start }, newText = '!' } },
      }
    end, { ... })
    return t.client().handlers['workspace/applyEdit'](nil, { edit = { documentChanges = changes } }).applied
  end
  t.keys('Ax<Esc>')
  local now = vim.b.changedtick
  t.same({ apply({ b, 0 }), apply({ b, 1 }), apply({ b, now + 1 }) }, { false, false, false })
  t.same(apply({ a, 1 }, { b, now - 1 }), false)
  t.same({ t.text(a), t.text(b) }, { 'a', 'bx' })
  t.same(apply({ a, 1 }, { b, now }), true)
  vim.cmd.write()
  now = vim.lsp.util.buf_versions[b]
  t.write('b.txt', 'rewritten\n')
  vim.cmd.checktime()
  t.same({ t.text(b), apply({ b, now }) }, { 'rewritten', false })
end

T['reloads what a command rewrote, unless it is unsaved'] = t.needs('bash', function()
  t.unasked()
  vim.o.autoread = false
  local clean, dirty = t.open('clean.txt', 'old\n'), t.open('dirty.txt', 'old\n')
  t.keys('Aer<Esc>')
  local command = "echo 'new vim: set tabstop=13 :' | tee clean.txt dirty.txt"
  t.turn('run it', t.call('shell_run', { command = command }), t.edit('clean.txt', 'new', 'newer'), { text = 'Done.' })
  t.same({ t.text(clean), t.text(dirty), vim.bo[clean].tabstop }, { 'newer vim: set tabstop=13 :', 'older', 8 })
  t.same(t.read('clean.txt'), 'newer vim: set tabstop=13 :\n')
end)

T['follows a file that is moved, and keeps the window of one that is deleted'] = function()
  t.unasked()
  local buf = t.open('a.txt', 'milk\n')
  t.turn('move it', t.call('file_move', { from = 'a.txt', to = 'sub/b.txt' }), { text = 'Moved.' })
  t.turn('edit it', t.edit('sub/b.txt', 'milk', 'tea'), { text = 'Edited.' })
  t.same({ vim.fn.expand('%:.'), t.text(buf), t.read('sub/b.txt'), t.read('a.txt') }, { 'sub/b.txt', 'tea', 'tea\n' })
  t.turn('delete it', t.call('file_delete', { path = 'sub/b.txt' }), { text = 'Deleted.' })
  t.same({ vim.fn.winnr('$'), t.read('sub/b.txt') }, { 3 })
  vim.cmd('Agent undo')
  t.told('Restored 1 file.')
  t.same(t.read('sub/b.txt'), 'tea\n')
end

return T
