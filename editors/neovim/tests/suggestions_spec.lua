local t = require('helpers')
local T = {}

local function script(suggestions)
  t.configure({ completion = { model = 'test/filler' }, providers = { test = { fim = 'llama.cpp' } } })
  t.model('POST', 'suggestions', suggestions)
end

local function attached()
  t.wait(function()
    return t.client() and vim.lsp.buf_is_attached(0, t.client().id)
  end)
end

--- Starts the plugin with the keys that docs/completion.md suggests, and with Neovim's own way to accept on CTRL-J.
local function start(name, text, suggestions)
  script(suggestions)
  t.open(name, text)
  require('agent-ls.server').start_with_first_file()
  attached()
  vim.keymap.set('i', '<Tab>', function()
    return require('agent-ls').has_suggestion() and '<Plug>(agent-ls-accept)' or '<Tab>'
  end, { expr = true })
  vim.keymap.set('i', '<M-w>', '<Plug>(agent-ls-accept-word)')
  vim.keymap.set('i', '<M-l>', '<Plug>(agent-ls-accept-line)')
  vim.keymap.set('i', '<C-j>', function()
    vim.lsp.inline_completion.get()
  end)
end

local function holds(want)
  pcall(t.wait, function()
    return t.text() == want
  end, 5000)
  t.same(t.text(), want)
end

local function requests()
  return #t.model('GET', 'infills')
end

--- Types keys, and waits until Neovim has asked for a suggestion, whether or not the request is sent on.
local function types_until_asked(keys)
  local client, asked = t.client(), false
  local request = client.request
  client.request = function(self, method, ...)
    asked = asked or method == 'textDocument/inlineCompletion'
    return request(self, method, ...)
  end
  t.keys(keys)
  t.wait(function()
    return asked
  end)
  client.request = request
end

T['shows and accepts a suggestion with no plugin'] = function()
  script({ ['"😀" + '] = 'é(\n\t\t1)' })
  t.open('a.txt', '\ts = "😀" + \r\nend\r\n')
  vim.lsp.inline_completion.enable()
  local settings = require('agent-ls.config').settings
  vim.lsp.start({ name = 'agent-ls', cmd = { vim.env.SERVER }, root_dir = vim.fn.getcwd(), init_options = settings })
  attached()
  vim.keymap.set('i', '<Tab>', function()
    return vim.lsp.inline_completion.get() and '' or '<Tab>'
  end, { expr = true })
  t.wait(function()
    return vim.fn.exists('#CursorMovedI#<buffer>') == 1
  end)
  t.keys('A')
  t.sees('é(')
  t.keys('<Tab>')
  holds('\ts = "😀" + é(\n\t\t1)\nend')
  t.keys('<Esc>:write<CR>')
  t.same(t.read('a.txt'), '\ts = "😀" + é(\r\n\t\t1)\r\nend\r\n')
  t.same(package.loaded['agent-ls.suggestions'], nil)
end

T['accepts by word, by line and whole, with one request'] = function()
  start('a.txt', '\t😀 = \r\nend\r\n', { ['😀 = '] = 'größe(a, b)\n\tsecond()\n\tthird()\n\tlast' })
  t.keys('A')
  t.sees('größe(a, b)')
  t.keys('<M-w>')
  holds('\t😀 = größe\nend')
  t.keys('<M-w><M-w>')
  holds('\t😀 = größe(a\nend')
  types_until_asked('<M-l>')
  holds('\t😀 = größe(a, b)\nend')
  types_until_asked('<M-l>')
  holds('\t😀 = größe(a, b)\n\tsecond()\nend')
  t.sees('third()')
  t.same(requests(), 1)
  t.keys('<Tab>!')
  holds('\t😀 = größe(a, b)\n\tsecond()\n\tthird()\n\tlast!\nend')
end

T['leaves no grey text after CTRL-C'] = function()
  start('a.txt', 'x=\n', { ['x='] = 'abc' })
  t.keys('A')
  t.sees('x=abc')
  t.keys('<C-c>')
  t.wait(function()
    return not t.screen():find('x=abc', 1, true)
  end, 5000)
  holds('x=')
end

T['accepts the right text just after a keystroke'] = function()
  start('a.txt', '', { ['x='] = 'abc' })
  for keys, want in pairs({
    ['a<Tab>'] = 'x=abc',
    ['a<C-j>'] = 'x=abc',
    ['ab<BS><M-w>'] = 'x=abc',
    ['z<BS><Tab>'] = 'x=abc',
    ['z<M-l>'] = 'x=z',
    ['z<C-j>'] = 'x=z',
    ['<BS><C-j>'] = 'x',
    ['<Left><Tab>'] = 'x\t=',
    ['<CR><Tab>'] = 'x=\n\t',
  }) do
    t.keys('<Esc>ggdGix=')
    t.sees('x=abc')
    t.keys(keys)
    t.keys('')
    t.same({ keys, t.text() }, { keys, want })
  end
  t.keys('<Esc>ggdGix=')
  t.sees('x=abc')
  t.keys('<C-c>')
  t.keys('I<C-j>')
  t.keys('')
  t.same(t.text(), 'x=')
end

T['hides a suggestion that a keystroke has made wrong'] = function()
  start('a.txt', 'x=', { ['x='] = 'abc' })
  t.keys('A')
  t.sees('x=abc')
  t.keys('z')
  t.lacks(t.screen(), 'bc')
  t.keys('<BS>a')
  t.has(t.screen(), 'x=abc')
  t.keys('z')
  t.keys('<Tab>')
  holds('x=az\t')
end

T['switches off for a buffer or a language'] = function()
  require('agent-ls').setup({ completion = { text = false } })
  start('a.txt', 'x=', { ['='] = 'abc' })
  types_until_asked('A')
  t.keys('<Esc>:Agent completion language<CR>')
  t.told('Completion is on for the file type "text".')
  t.keys('Ay=')
  t.sees('y=abc')
  t.same(requests(), 1)

  t.keys('<Esc>:Agent completion<CR>')
  t.told('Completion is off for this buffer.')
  types_until_asked('Az=')
  t.keys('<Esc>')
  t.open('b.txt', 'other=')
  attached()
  t.keys('A')
  t.sees('other=abc')
  t.same(requests(), 2)
end

T['goes on after the buffer is reloaded, renamed or reopened'] = function()
  start('a.txt', '', { ['='] = 'abc' })
  t.keys('ix=')
  t.sees('x=abc')
  for number, command in ipairs({
    'edit!',
    'saveas b.txt',
    'bdelete! | edit b.txt',
    'lua for _, on in ipairs({ false, true }) do vim.lsp.inline_completion.enable(on, { bufnr = 0 }) end',
    'Agent restart',
  }) do
    local before = t.client()
    t.keys('<Esc>:' .. command .. '<CR>')
    t.wait(function()
      return command ~= 'Agent restart' or t.client() ~= before
    end)
    attached()
    t.keys('o' .. number)
    t.keys('=')
    t.same(vim.v.errmsg, '')
    t.sees(number .. '=abc')
  end
end

T['tells of a failure only after Insert mode'] = function()
  t.configure({ completion = { model = 'missing/filler' } })
  t.open('a.txt', 'x=')
  require('agent-ls.server').start_with_first_file()
  attached()
  local handlers, has_come = t.client().handlers, false
  local show = handlers['window/showMessage']
  handlers['window/showMessage'] = function(err, params, context)
    has_come = has_come or vim.startswith(params.message, 'Completion is paused.')
    show(err, params, context)
  end
  t.keys('A')
  t.wait(function()
    return has_come
  end)
  t.keys('<C-o>0<Esc>Ay')
  holds('x=y')
  t.lacks(t.notified(), 'Completion is paused.')
  t.keys('<C-c>')
  t.told('Completion is paused.')
end

T['leaves inline completion off while no model is set'] = function()
  t.open('a.txt', '')
  vim.cmd('Agent completion')
  t.told('Set completion.model')
  attached()
  t.same(vim.lsp.inline_completion.is_enabled({ bufnr = 0 }), false)
end

return T
