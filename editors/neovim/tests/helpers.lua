local t = {}

local PATIENCE_MS = 20000

t.plugin = vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h')

local notifications, ended, asked = {}, {}, 0
vim.notify = function(message)
  table.insert(notifications, message)
end
vim.api.nvim_create_autocmd('User', {
  pattern = 'AgentLsTurnEnd',
  callback = function(event)
    table.insert(ended, event.data)
  end,
})

function t.notified()
  return table.concat(notifications, '\n')
end

--- Marks a scenario for the Go test, which skips it where the program is missing.
function t.needs(_, scenario)
  return scenario
end

function t.same(got, want)
  if not vim.deep_equal(got, want) then
    error(('got %s, want %s'):format(vim.inspect(got), vim.inspect(want)), 2)
  end
end

function t.has(text, part)
  if not text:find(part, 1, true) then
    error(('%q is not in:\n%s'):format(part, text), 2)
  end
end

function t.lacks(text, part)
  if text:find(part, 1, true) then
    error(('%q is in:\n%s'):format(part, text), 2)
  end
end

--- Returns the condition's first true value.
function t.wait(condition, patience_ms)
  local thread, deadline = coroutine.running(), vim.uv.now() + (patience_ms or PATIENCE_MS)
  repeat
    vim.defer_fn(function()
      assert(coroutine.resume(thread))
    end, 5)
    coroutine.yield()
    local value = condition()
    if value then
      return value
    end
  until vim.uv.now() > deadline
  error('timed out', 2)
end

--- Types keys, and waits until Neovim has acted on them.
function t.keys(keys)
  vim.api.nvim_input(keys)
  t.wait(function()
    return vim.fn.getchar(1) == 0
  end)
end

function t.screen()
  vim.cmd.redraw()
  local lines = {}
  for row = 1, vim.o.lines do
    local cells = {}
    for column = 1, vim.o.columns do
      cells[column] = vim.fn.screenstring(row, column)
    end
    lines[row] = table.concat(cells):gsub('\u{a0}', ' ')
  end
  return table.concat(lines, '\n')
end

function t.sees(part)
  t.wait(function()
    return t.screen():find(part, 1, true)
  end)
end

function t.told(part)
  t.wait(function()
    return t.notified():find(part, 1, true)
  end)
end

--- A buffer's text. The plugin's own are 'chat', 'input' and 'question'.
function t.text(name)
  local buf = type(name) == 'string' and vim.fn.bufnr('agent-ls://' .. name) or name or 0
  return table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), '\n')
end

function t.window(name)
  return vim.fn.win_findbuf(vim.fn.bufnr('agent-ls://' .. name))[1]
end

function t.write(path, text)
  vim.fn.mkdir(vim.fs.dirname(path), 'p')
  local file = assert(io.open(path, 'wb'))
  file:write(text)
  file:close()
end

function t.read(path)
  return vim.fn.filereadable(path) == 1 and vim.fn.readblob(path) or nil
end

function t.open(path, text)
  t.write(path, text)
  vim.cmd.edit(vim.fn.fnameescape(path))
  return vim.api.nvim_get_current_buf()
end

--- Calls the scripted model's controls.
function t.model(verb, path, body)
  local host, port = vim.env.MODEL_URL:match('//(.+):(%d+)')
  local socket, parts, done = vim.uv.new_tcp(), {}, false
  local json = body and vim.json.encode(body) or ''
  socket:connect(host, tonumber(port), function()
    local head = '%s /control/%s HTTP/1.0\r\nHost: %s:%s\r\nContent-Length: %d\r\n\r\n'
    socket:write(head:format(verb, path, host, port, #json) .. json)
    socket:read_start(function(_, data)
      parts[#parts + 1], done = data, not data
    end)
  end)
  t.wait(function()
    return done
  end)
  socket:close()
  local reply = table.concat(parts)
  t.has(reply, ' 200 OK')
  return vim.json.decode(reply:match('\r\n\r\n(.*)'))
end

function t.script(...)
  t.model('POST', 'steps', { ... })
end

function t.release()
  t.model('POST', 'release')
end

function t.call(name, arguments)
  return { calls = { { name = name, arguments = arguments } } }
end

--- A step that replaces, in turn, each pair of texts.
function t.edit(path, ...)
  local texts, edits = { ... }, {}
  for i = 1, #texts, 2 do
    table.insert(edits, { old_text = texts[i], new_text = texts[i + 1] })
  end
  return t.call('file_edit', { path = path, edits = edits })
end

--- Every string in the messages of a request to the model, by default the latest.
function t.sent(number)
  local requests, strings = t.model('GET', 'requests'), {}
  local function gather(value)
    if type(value) == 'table' then
      vim.tbl_map(gather, value)
    elseif type(value) == 'string' then
      table.insert(strings, value)
    end
  end
  gather(requests[number or #requests].messages)
  return table.concat(strings, '\n')
end

--- Waits for the end of the next turn, and returns its autocommand's data.
function t.finish(patience_ms)
  asked = asked + 1
  return t.wait(function()
    return ended[asked]
  end, patience_ms)
end

function t.turn(message, ...)
  t.script(...)
  vim.cmd('Agent ask ' .. message)
  return t.finish(60000)
end

function t.status(want)
  t.wait(function()
    return require('agent-ls').statusline() == want
  end)
end

--- Makes each vim.ui.select in turn choose the entry that holds a text. The last text goes on counting.
function t.pick(...)
  local parts = { ... }
  vim.ui.select = function(items, options, choose)
    local part = parts[2] and table.remove(parts, 1) or parts[1]
    choose(vim.iter(items):find(function(item)
      return options.format_item(item):find(part, 1, true)
    end))
  end
end

function t.restart()
  local before = #notifications
  vim.cmd('Agent restart')
  t.wait(function()
    return table.concat(notifications, '\n', before + 1):find('The server is running.')
  end)
end

--- The highlight of the first cell of a text on the screen.
function t.colour_of(part)
  for row, line in ipairs(vim.split(t.screen(), '\n')) do
    local at = line:find(part, 1, true)
    if at then
      return vim.fn.screenattr(row, vim.fn.strchars(line:sub(1, at)))
    end
  end
end

function t.configure(settings)
  local config = require('agent-ls.config')
  config.settings = vim.tbl_deep_extend('force', config.settings, settings)
end

function t.unasked()
  t.configure({ approval = { auto = 'high' } })
end

function t.client()
  return vim.lsp.get_clients({ name = 'agent-ls' })[1]
end

function t.run(cmd, options)
  local result
  vim.system(cmd, options, function(completed)
    result = completed
  end)
  t.wait(function()
    return result
  end, 70000)
  assert(result.code == 0, result.stderr .. result.stdout)
  return result.stdout
end

return t
