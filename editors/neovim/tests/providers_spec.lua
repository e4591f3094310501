local t = require('helpers')
local T = {}

--- Serves a list of models to one key, and refuses any other.
local function serve_provider(key)
  local listener = vim.uv.new_tcp()
  listener:bind('127.0.0.1', 0)
  listener:listen(8, function()
    local socket, request = vim.uv.new_tcp(), ''
    listener:accept(socket)
    socket:read_start(function(_, data)
      request = request .. (data or '')
      local head, body = request:match('^(.-)\r\n\r\n(.*)')
      if not (data and head and #body >= tonumber(head:match('Content%-Length: (%d+)') or 0)) then
        return
      end
      local status, reply = '401 Unauthorized', '{"error":{"message":"wrong key"}}'
      if head:find('Bearer ' .. key, 1, true) then
        status, reply = '200 OK', '{"data":[{"id":"scripted"}]}'
      end
      socket:write(('HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s'):format(status, #reply, reply))
      socket:shutdown()
    end)
  end)
  return ('http://127.0.0.1:%d/v1'):format(listener:getsockname().port)
end

local function types(url, key)
  vim.ui.input = function(_, done)
    done(url)
  end
  vim.fn.inputsecret = function()
    return key
  end
end

local function saved()
  return require('agent-ls.saved').read()
end

T['leads from a refused key to a working chat'] = function()
  t.script({ status = 401, error = 'wrong key' }, { text = 'Welcome back.' })
  t.keys(':Agent<CR>hello<C-s>')
  t.sees('Enter another key')
  types(nil, 'the-right-key')
  t.keys('<C-g>')
  t.sees('Welcome back.')
  t.same(saved(), { providers = { test = { api_key = 'the-right-key' } } })
  t.same(vim.fn.getfperm(require('agent-ls.saved').path()), 'rw-------')
end

T['saves no wrong key, and keeps two servers apart'] = function()
  local first, second = serve_provider('first-key'), serve_provider('second-key')
  for _, try in ipairs({ { first, 'wrong-key' }, { first, 'first-key', 1 }, { second, 'second-key', 2 } }) do
    types(try[1], try[2])
    t.pick('Another server', 'scripted')
    vim.cmd('Agent setup')
    if try[3] then
      t.wait(function()
        return vim.tbl_count(saved().providers or {}) == try[3]
      end)
    else
      t.told('Nothing was saved.')
      t.same(saved(), {})
    end
  end
  t.restart()
  local listed = vim.inspect(t.client():request_sync('agent/listModels', vim.empty_dict(), 20000).result.models)
  t.has(listed, '"custom/scripted"')
  t.has(listed, '"custom-2/scripted"')
end

T['hides the saved keys from the model, and never writes over a damaged file'] = function()
  local path = require('agent-ls.saved').path()
  t.unasked()
  t.write(path, '{"version": 2, "key": "plum"}')
  t.turn('read it', t.call('file_read', { path = path }), { text = 'No.' })
  t.lacks(t.sent(), 'plum')
  t.told('is damaged, or from a later version')
  types(nil, 'a-new-key')
  vim.cmd('Agent key')
  t.wait(function()
    return select(2, t.notified():gsub('is damaged', '')) == 2
  end)
  t.has(t.read(path), 'plum')
end

return T
