-- What the chat shows, and the keys that it offers.
local t = require('helpers')
local T = {}

T['marks a call whose line is cut, and keeps its counts in view'] = function()
  t.unasked()
  local path = 'a/very/long/path/that/does/not/fit/in/the/chat.txt'
  t.turn('write it', t.call('file_write', { path = path, content = ('x\n'):rep(30) }), { text = 'Done.' })
  t.sees('… +30 -0 ▸')
  t.keys(':Agent<CR><Esc><Tab>gg/▌Agent<CR>2j<CR>')
  t.sees("chat.txt' +30 -0")
end

T['words a refused or failed call for the user'] = function()
  t.open('a.txt', 'milk\n')
  t.turn('swap it', t.edit('a.txt', 'coffee', 'tea'), t.call('file_read', { path = '../outside' }), { text = 'No.' })
  local id = require('agent-ls.chat.conversation').current.id
  local reply = t.client():request_sync('agent/getConversation', { conversationId = id }, 20000)
  local failures = vim.tbl_filter(function(event)
    return event.result and not event.result.ok
  end, reply.result.events)
  t.same(#failures, 2)
  for _, event in ipairs(failures) do
    t.has(t.text('chat'), event.result.summary)
    t.lacks(t.text('chat'), event.result.message)
  end
end

T['highlights code and diffs, also where there is no parser'] = function()
  t.unasked()
  t.write('a.py', 'x = 1\n')
  t.turn('go', t.edit('a.py', 'x = 1', 'import os'), { text = '```go\nfunc main() {}\n```\n```nosyntax\nplain\n```' })
  t.sees('+import os')
  t.lacks(t.screen(), '```')
  t.wait(function()
    return t.colour_of('func') ~= t.colour_of('main()') and t.colour_of('import') ~= t.colour_of('os  ')
  end)
  t.same(vim.g.syntax_on, 1)
  t.keys(':Agent<CR><Esc><Tab>gg/main<CR>gy')
  t.same(vim.fn.getreg('"'), 'func main() {}\n')
end

T['lists its keys'] = function()
  t.keys(':Agent<CR><Esc>g?')
  t.sees('In the input')
  t.sees(':Agent rewind')
  t.keys('q')
  t.wait(function()
    return vim.bo.filetype == 'agent-ls-input'
  end)
end

T['offers the mode auto in the first question, and remembers it'] = function()
  t.script(t.call('file_write', { path = 'a', content = 'x' }), { text = 'One.' })
  t.keys(':Agent<CR>write it<C-s>')
  t.sees('M mode auto')
  t.keys('<CR>')
  t.keys('M')
  t.finish()
  t.same(t.read('a'), 'x')
  require('agent-ls.chat.conversation').current.mode = nil
  require('agent-ls.chat.conversation').defaults = nil
  t.restart()
  vim.cmd('Agent new')
  t.turn('again', t.call('file_write', { path = 'b', content = 'x' }), { text = 'Two.' })
  t.same(t.read('b'), 'x')
  t.sees('auto · ')
end

T['completes commands and skills'] = function()
  t.write('.agents/skills/release/SKILL.md', '---\nname: release\ndescription: Cuts a release\n---\nTag it plum.\n')
  t.script({ text = 'Tagged.' })
  t.keys(':Agent<CR>/')
  t.sees('/plan')
  t.keys('rele')
  t.wait(function()
    return #vim.fn.complete_info({ 'items' }).items == 1
  end)
  t.sees('Cuts a release')
  t.keys('<C-n><CR><C-s>')
  t.finish()
  t.has(t.sent(), 'Tag it plum.')
end

T['sends a command whose menu is still open, with no word of the cursor'] = function()
  t.open('a.txt', 'milk\n')
  t.keys(':Agent<CR>/auto')
  t.wait(function()
    return vim.fn.pumvisible() == 1
  end)
  t.keys('<C-s>')
  t.finish()
  t.same({ vim.fn.pumvisible(), t.text('input') }, { 0, '' })
  t.lacks(t.text('chat'), 'attached')
end

T['shows a job, follows its output and stops it'] = t.needs('bash', function()
  t.unasked()
  local command = 'echo "ear""ly"; until [ -e go ]; do sleep 0.02; done; echo "la""ter"; sleep 60'
  t.turn('serve it', t.call('shell_run', { command = command, background = true }), { text = 'Serving.' })
  t.sees('1 job')
  t.pick('running', 'Show its output')
  vim.cmd('Agent jobs')
  t.sees('early')
  t.write('go', '')
  t.sees('later')
  t.pick('running', 'Stop it')
  vim.cmd('Agent jobs')
  t.told('Stopped')
  t.wait(function()
    return not t.screen():find('1 job')
  end)
end)

T['shows the cost of a turn and of the conversation'] = function()
  t.configure({ providers = { test = { input_price = 10, output_price = 10 } } })
  t.turn('one', { text = 'One.' })
  t.turn('two', { text = 'Two.' })
  local first, second = t.text('chat'):match('tokens · %$([%d.]+).*tokens · %$([%d.]+)')
  local total = t.screen():match('[^\n]*'):match('%$([%d.]+)')
  assert(tonumber(first) > 0 and math.abs(first + second - total) < 0.0002, total)
end

T['picks a reasoning effort'] = function()
  vim.o.columns = 160
  t.configure({ model = 'test/gpt-oss' })
  t.pick('high')
  t.keys(':Agent<CR><Esc>gR')
  t.sees('test/gpt-oss · high')
  t.turn('think', { text = 'Thought.' })
  t.has(t.text('chat'), 'Agent test/gpt-oss · high')
end

T['runs two conversations at once, and tells of the one out of sight'] = function()
  vim.o.columns = 160
  local slow = t.call('file_write', { path = 'a', content = 'x' })
  slow.text, slow.hold = 'Slow start.', true
  t.script(slow, { text = 'Quick answer.' }, { text = 'Slow end.' })
  t.keys(':Agent<CR>slow job<C-s>')
  t.sees('Slow start.')
  t.keys('<Esc>gN')
  t.sees('1 other working')
  t.keys('quick job<C-s>')
  t.finish()
  t.release()
  t.sees('Asked in "slow job"')
  t.sees('1 other asks')
  vim.cmd('Agent allow')
  t.same(t.finish().stopReason, 'end')
  t.told('"slow job" is done.')
  t.sees('1 other done')
  t.lacks(t.text('chat'), 'Slow')
  t.pick('slow job (done)')
  t.keys('<Esc>gh')
  t.sees('Slow end.')
  t.has(t.text('chat'), 'Slow start.')
  t.lacks(t.screen(), 'Quick answer.')
  t.lacks(t.screen(), '1 other')
end

T['tells two folders apart, and resolves each'] = function()
  vim.o.columns = 160
  local other = vim.env.HOME .. '/web'
  vim.fn.mkdir(other .. '/.git', 'p')
  t.write('src/a.txt', 'plum\n')
  t.open(other .. '/src/a.txt', 'one\npear\n')
  t.keys(':Agent<CR>@a.tx')
  t.sees('project/src/a.txt')
  t.sees('web/src/a.txt')
  t.script({ text = 'See `project/src/a.txt` and `web/src/a.txt:2`.' })
  t.keys('<C-u>compare @project/src/a.txt @web/src/a.txt <C-s>')
  t.finish()
  t.has(t.sent(), 'plum')
  t.has(t.sent(), 'pear')
  t.has(t.sent(), 'cursor is at web/src/a.txt:1')
  t.keys('<Esc><Tab>G?`project<CR>gf')
  t.wait(function()
    return vim.fn.getline('.') == 'plum'
  end)
  t.keys(':Agent<CR><Esc><Tab>G?`web<CR>gf')
  t.wait(function()
    return vim.fn.getline('.') == 'pear'
  end)
end

return T
