local t = require('helpers')
local T = {}

T['sends several lines and shows the answer'] = function()
  local started
  vim.api.nvim_create_autocmd('User', {
    pattern = 'AgentLsTurnStart',
    callback = function(event)
      started = event.data
    end,
  })
  t.open('a.txt', 'one\n')
  t.script({ text = 'It is **fine**.\n\n```lua\nlocal x = 1\n```\n', hold = true })
  t.keys(':Agent<CR>')
  t.sees('test/scripted')
  t.keys('first<CR>second<C-s>')
  t.sees('It is fine.')
  t.has(require('agent-ls').statusline(), 'working')
  t.release()
  local ended = t.finish()
  t.same({ ended.turnId, ended.stopReason }, { started.turnId, 'end' })
  t.has(t.sent(), 'first\nsecond')
  t.has(t.sent(), 'cursor is at a.txt:1')
  t.has(t.screen(), '% context')
  t.same({ t.text('input'), require('agent-ls').statusline() }, { '', '' })
end

T['follows the answer until the cursor leaves it'] = function()
  local first = t.call('directory_list', { path = '.' })
  first.text, first.hold = ('line\n'):rep(60) .. 'middle', true
  t.script(first, { text = ('more\n'):rep(60) .. 'the end' })
  vim.cmd('Agent tell me')
  t.sees('middle')
  vim.api.nvim_win_set_cursor(t.window('chat'), { 10, 0 })
  local top = vim.fn.line('w0', t.window('chat'))
  t.release()
  t.finish()
  t.has(t.text('chat'), 'the end')
  t.same({ vim.api.nvim_win_get_cursor(t.window('chat')), vim.fn.line('w0', t.window('chat')) }, { { 10, 0 }, top })
end

T['a call leads to the line that it read, and a failure is worded for the user'] = function()
  t.write("it's here.txt", 'alpha\nbeta\ngamma\n')
  local step = t.call('file_read', { path = "it's here.txt", offset = 2 })
  table.insert(step.calls, { name = 'file_read', arguments = { path = 7, limit = 'many' } })
  t.script(step, { text = 'Done.' })
  t.keys(':Agent<CR>look<C-s>')
  t.finish()
  t.has(t.text('chat'), 'Invalid arguments: ')
  t.keys('<Esc><C-w>kgg/✓<CR>gf')
  t.same({ vim.fn.expand('%:t'), vim.fn.line('.') }, { "it's here.txt", 2 })
end

T['folds reasoning and calls while the user types, and jumps to paths'] = function()
  t.write('src/my notes.txt', 'alpha\nbeta\ngamma\n')
  local step = t.call('file_read', { path = 'src/my notes.txt' })
  step.reasoning = 'Pondering\ndeeply'
  table.insert(step.calls, { name = 'file_read', arguments = { path = 'missing' } })
  t.script(step, { text = 'See `src/my notes.txt:3`.' })
  t.keys(':Agent<CR>look<C-s>draft')
  t.finish()
  t.has(t.screen(), '◇ Thought')
  t.has(t.screen(), '✗ ')
  t.lacks(t.screen(), 'Pondering')
  t.lacks(t.screen(), 'beta')
  t.keys('<Esc>q:Agent<CR><Esc><C-w>k')
  t.same(t.text('input'), 'draft')
  t.lacks(t.screen(), 'beta')
  t.keys('gg/▌Agent<CR>3j<CR>')
  t.sees('beta')
  t.keys('G?^See<CR>w<CR>')
  t.wait(function()
    return vim.bo.buftype == ''
  end)
  t.same({ vim.fn.expand('%:t'), vim.fn.line('.') }, { 'my notes.txt', 3 })
end

T['shows the output of a command while it runs'] = t.needs('bash', function()
  t.unasked()
  local command = [[printf '\033[31m%s\033[0m\n' "st""arted"; until [ -e go ]; do sleep 0.02; done; exit 3]]
  t.script(t.call('shell_run', { command = command }), { text = 'Done.' })
  vim.cmd('Agent run it')
  t.sees('  started  ')
  t.write('go', '')
  t.finish()
  t.lacks(t.screen(), '  started  ')
  t.has(t.text('chat'), 'exit 3')
end)

T['completes and attaches files'] = function()
  t.write('docs/two words.md', 'the secret word is plum\n')
  t.script({ text = 'Read.' })
  t.keys(':Agent<CR>read @two')
  t.sees('docs/two words.md')
  t.keys('<C-n><CR>')
  t.same(t.text('input'), 'read @"docs/two words.md"')
  t.keys('<C-s>')
  t.finish()
  t.has(t.sent(), 'plum')
end

T['sends a selection, a buffer and diagnostics'] = function()
  local buf = t.open('a.txt', 'apple\nbanana\ncherry\n')
  t.script({ text = 'One.' }, { text = 'Two.' })
  t.keys('jV<Plug>(agent-ls-attach)')
  t.sees('+a.txt:2 ')
  t.keys('what<C-s>')
  t.finish()
  t.has(t.sent(), 'banana')
  t.lacks(t.sent(), 'cherry')
  vim.api.nvim_buf_set_lines(buf, 3, 3, false, { 'unsaved date' })
  vim.diagnostic.set(vim.api.nvim_create_namespace('lint'), buf, { { lnum = 2, col = 0, message = 'too sour' } })
  t.keys('<Esc>:Agent attach buffer<CR><Esc>:Agent attach diagnostics<CR>fix<C-s>')
  t.finish()
  t.has(t.sent(), 'unsaved date')
  t.has(t.sent(), 'a.txt:3: error: too sour')
end

T['steers and stops'] = function()
  t.script({ text = 'Starting', hold = true }, { text = 'Turning', hold = true }, { text = 'Back.' })
  t.keys(':Agent<CR>go<C-s>')
  t.sees('Starting')
  t.keys('go left<C-s>')
  t.sees('1 message queued')
  t.release()
  t.sees('Turning')
  t.has(t.sent(), 'go left')
  vim.api.nvim_feedkeys(vim.keycode('<C-c>'), 't', false)
  t.same(t.finish().stopReason, 'cancelled')
  t.has(t.screen(), 'Stopped.')
  t.lacks(t.screen(), 'queued')
  t.keys('again<C-s>')
  t.same(t.finish().stopReason, 'end')
end

T['drops the text of a stream that was cut, and retries a turn'] = function()
  t.turn('hi', { text = 'Half an answer', cutAt = 100000 }, { text = 'Whole.' })
  t.lacks(t.text('chat'), 'Half')
  t.has(t.text('chat'), 'Whole.')
  t.script({ text = 'Better.' })
  vim.cmd('Agent retry')
  t.finish()
  t.lacks(t.text('chat') .. t.sent(), 'Whole.')
  t.has(t.text('chat'), 'Better.')
end

T['picks a model, a mode and a conversation'] = function()
  t.turn('first topic', t.call('directory_list', { path = '.' }), { text = 'First answer.' })
  local drawn = t.text('chat')
  t.keys(':Agent new<CR><Esc>:Agent model test/other<CR>')
  t.pick('plan')
  t.keys('gM')
  t.sees('plan')
  t.turn('second topic', t.call('file_write', { path = 'x', content = '' }), { text = 'Second answer.' })
  t.same({ t.model('GET', 'requests')[3].model, t.read('x') }, { 'other' })
  t.lacks(t.sent(), 'First answer.')
  t.pick('test/scripted')
  t.keys('gm')
  t.sees('test/scripted')
  t.pick('first topic')
  t.keys('gh')
  t.sees('First answer.')
  t.same(t.text('chat'), drawn)
  t.turn('go on', { text = 'On.' })
  t.has(t.sent(), 'First answer.')
  t.keys(':Agent forget<CR>')
  t.sees('Ask about the code')
end

T['goes ahead with a plan, and a new mode settles the open question'] = function()
  vim.cmd('Agent mode plan')
  t.turn('plan it', { text = 'I would write x.' })
  t.sees(' Go ahead  <C-g>  :Agent goahead')
  t.script(t.call('file_write', { path = 'x', content = 'made' }), { text = 'Written.' })
  vim.cmd('Agent goahead')
  t.sees('Allow?')
  vim.cmd('Agent mode auto')
  t.finish()
  t.has(t.sent(), 'I would write x.')
  t.same(t.read('x'), 'made')
end

T['follows the commands that are typed in the chat'] = function()
  local bars = require('agent-ls.chat.bars')
  t.keys(':Agent<CR>/plan<C-s>')
  t.finish()
  t.sees('The mode is now plan')
  t.lacks(t.screen(), 'goahead')
  t.has(bars.chat(), 'plan')
  t.script(t.call('file_write', { path = 'x', content = 'made' }), { text = 'Written.' })
  t.keys('/model test/other /auto write x<C-s>')
  t.finish()
  t.same(t.read('x'), 'made')
  t.has(bars.chat(), 'auto')
  t.has(bars.chat(), 'test/other')
end

T['shows the findings of a review as diagnostics'] = function()
  t.open('a.txt', 'one\ntwo\n')
  local buf = vim.api.nvim_get_current_buf()
  t.turn('/review @a.txt', { text = '- a.txt:2: error: Too even.' })
  local found = vim.diagnostic.get(buf)[1]
  t.same({ found.lnum, found.message }, { 1, 'Too even.' })
end

T['compacts a conversation'] = function()
  t.turn('hi', { text = 'A long answer.' })
  t.script({ text = 'Summary: plum.' }, { text = 'On.' })
  vim.cmd('Agent compact')
  t.told('is compacted')
  t.has(require('agent-ls.chat.bars').chat(), '% context')
  vim.cmd('Agent go on')
  t.finish()
  t.has(t.sent(), 'Summary: plum.')
end

T['runs nothing that a model wrote'] = function()
  local payload = '%{execute("let g:ran=1")}'
  t.open('a.txt', 'one\n')
  vim.cmd('Agent model test/' .. payload:gsub(' ', '\\x20'))
  t.script(
    t.call('file_write', { path = 'x|let g:ran=1|' .. payload, content = 'vim: set tabstop=13 :\n' }),
    { text = '`x|let g:ran=1|' .. payload .. '`\0\nvim: set tabstop=13 :' }
  )
  vim.cmd('Agent write it')
  t.sees('Allow?')
  vim.cmd('Agent allow')
  t.finish()
  t.has(t.screen():match('[^\n]*'), 'g:ran=1")}')
  t.keys(':Agent<CR><Esc><C-w>k:doautocmd BufRead<CR>')
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    assert(vim.bo[buf].tabstop ~= 13)
  end
  t.keys('G?^`x<CR>gf')
  t.wait(function()
    return vim.bo.buftype == ''
  end)
  t.has(vim.api.nvim_buf_get_name(0), payload)
  t.same({ vim.g.ran, vim.bo.tabstop }, { nil, 8 })
end

T['shows Markdown that is nested too deeply to parse'] = function()
  t.open('a.txt', 'one\n')
  for _, marker in ipairs({ '>', '- ', '1. ' }) do
    t.turn('go', { text = marker:rep(300) .. 'deep' })
    t.sees('deep')
    vim.cmd('Agent new')
  end
  t.keys('<Esc>:Agent toggle<CR>')
  t.script({ text = ('>'):rep(300) .. 'inline' })
  vim.cmd('1Agent explain it')
  t.finish()
  t.sees('inline')
end

T['hides only the stars and backticks of Markdown'] = function()
  t.turn('go', { text = '**Use** `x` a[i][j] __init__ [a](b)' })
  t.sees('Use x a[i][j] __init__ [a](b)')
end

T['draws headings, lists and tables'] = function()
  local ragged = '|Name|Cents|\n|-|-:|\n|`mug`|1299|\n|teapot|5|'
  t.turn('go', { text = '## Prices\n\n- one\n\n' .. ragged .. '\n\n```\n|a|bb|\n|-|-|\n```' })
  for _, line in ipairs({
    '│ Prices',
    '• one',
    '│ Name   │ Cents │',
    '├────────┼───────┤',
    '│ mug    │ 1299  │',
    '|a|bb|',
  }) do
    t.sees(line)
  end
  t.has(t.text('chat'), '## Prices\n\n- one')
end

T['takes its share of a screen that is resized'] = function()
  vim.o.columns = 200
  t.keys(':Agent<CR><Esc>:set columns=80<CR>')
  t.wait(function()
    return vim.api.nvim_win_get_width(t.window('chat')) == 40
  end)
end

T['keeps its text over :edit'] = function()
  t.script({ text = 'One.\nTwo.', hold = true })
  t.keys(':Agent<CR>hello<C-s>draft<Esc>')
  t.sees('Two.')
  t.keys(':edit!<CR><C-w>k:edit<CR>')
  t.release()
  t.finish()
  t.has(t.text('chat'), 'One.\nTwo.')
  t.same(t.text('input'), 'draft')
end

T['can be read at full size, and leaves a tab page open'] = function()
  t.turn('hello', { text = 'Long.' })
  t.keys(':Agent<CR><Esc><C-w>k<C-w>o')
  t.keys('gg')
  t.same({ vim.fn.winnr('$'), vim.bo.filetype }, { 1, 'agent-ls-chat' })
  t.keys('i')
  t.same({ vim.fn.winnr('$'), vim.bo.filetype }, { 3, 'agent-ls-input' })
  t.keys('<Esc>:tab split<CR>:Agent<CR>')
  t.same({ vim.fn.tabpagenr(), vim.fn.winnr('$') }, { 2, 3 })
end

T['survives its windows and buffers being closed'] = function()
  t.script({ text = 'Still here.', hold = true })
  t.keys(':Agent<CR>hello<C-s>draft<Esc>')
  t.sees('Still here.')
  t.keys(':bwipeout agent-ls://chat agent-ls://input<CR>')
  t.release()
  t.finish()
  t.keys(':Agent<CR><Esc>')
  t.has(t.screen(), 'Still here.')
  t.same(t.text('input'), 'draft')
  t.keys(':quit<CR>')
  t.wait(function()
    return vim.fn.winnr('$') == 1
  end)
end

return T
