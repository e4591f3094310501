local t = require('helpers')
local T = {}

T['works with gopls'] = t.needs('gopls', function()
  t.unasked()
  vim.lsp.config('gopls', { cmd = { 'gopls' }, filetypes = { 'go' }, root_markers = { 'go.mod' } })
  vim.lsp.enable('gopls')
  t.write('go.mod', 'module shop\n\ngo 1.22\n')
  t.write('price/price.go', 'package price\n\n/* é😀 */ func Total(n int) int { return n }\n')
  local main = 'package main\n\nimport "shop/price"\n\nfunc main() { println("é😀😀😀", price.Total(1)) }\n'
  local buf = t.open('main.go', main)
  -- The definition comes first, as it waits for gopls to load the workspace.
  t.turn(
    'look',
    t.call('code_lookup', { kind = 'definition', path = 'main.go', line = 5, symbol = 'Total' }),
    t.call('code_lookup', { kind = 'symbols', symbol = 'Total' }),
    { text = 'Found.' }
  )
  t.has(t.sent(2), 'price/price.go:3:')
  t.has(t.sent(3), 'price/price.go:3:function')

  t.turn('break it', t.edit('main.go', 'Total(1)', 'Total(oops)'), t.edit('main.go', 'oops', '1'), { text = 'Fixed.' })
  t.has(t.sent(), 'This change introduced errors:\nmain.go:5: error: undefined: oops')

  local unopened = 'price/price.go'
  t.turn('widen it', t.edit(unopened, 'n int', 'n, m int'), t.edit(unopened, 'n, m int', 'n int'), { text = 'Back.' })
  t.has(t.sent(), 'main.go:5: error: not enough arguments')

  t.turn(
    'rename it',
    t.call('code_rename', { path = 'main.go', line = 5, symbol = 'Total', new_name = 'Sum' }),
    t.call('code_diagnostics', { path = 'main.go' }),
    { text = 'Renamed.' }
  )
  t.same(t.text(buf) .. '\n', (main:gsub('Total', 'Sum')))
  t.has(t.read(unopened), '/* é😀 */ func Sum(n int)')
  t.has(t.sent(), 'No diagnostics')
  t.lacks(t.sent(), 'No answer yet')
  t.same(vim.fn.bufloaded(unopened), 0)
end)

T['implies no clean bill for a closed TypeScript file'] = t.needs('typescript-language-server', function()
  t.unasked()
  local cmd = { 'typescript-language-server', '--stdio' }
  vim.lsp.config('ts', { cmd = cmd, filetypes = { 'typescript' }, root_markers = { 'tsconfig.json' } })
  vim.lsp.enable('ts')
  t.write('tsconfig.json', '{}')
  t.write('main.ts', "import { total } from './price';\ntotal(1);\n")
  t.open('price.ts', 'export function total(unused: number) {}\n')
  -- The hint about the unused parameter shows that the server has loaded the project.
  t.wait(function()
    return vim.diagnostic.get(0)[1]
  end, 60000)
  t.turn('rename it', t.edit('price.ts', 'total', 'sum'), { text = 'Done.' })
  local told = t.sent():match('Edited price%.ts.*')
  assert(told:find('main.ts:1', 1, true) or told:find('open files'), told)
end)

--- Attaches a server that runs in this process, and returns the notifications that it gets.
local function serve(capabilities, answers)
  local received = {}
  answers.initialize = function()
    return {
      capabilities = vim.tbl_extend('force', { textDocumentSync = { openClose = true, change = 1 } }, capabilities),
    }
  end
  vim.lsp.start({
    name = 'other',
    cmd = function(dispatchers)
      return {
        request = function(method, params, callback)
          vim.schedule(function()
            callback(nil, answers[method] and answers[method](params))
          end)
          return true, 1
        end,
        notify = function(method, params)
          received[method] = params or {}
          if method == 'exit' then
            dispatchers.on_exit(0, 0)
          end
          return true
        end,
        is_closing = function()
          return received.exit ~= nil
        end,
        terminate = function() end,
      }
    end,
  })
  return received
end

T['says when a server is silent, and tells it of files on disk'] = function()
  t.unasked()
  t.open('a.txt', 'one\n')
  local received = serve({ definitionProvider = true }, {})
  t.turn(
    'go',
    t.call('file_write', { path = 'new.txt', content = 'x' }),
    t.edit('a.txt', 'one', 'two'),
    t.call('code_lookup', { kind = 'hover', path = 'a.txt', line = 1, symbol = 'two' }),
    { text = 'Done.' }
  )
  t.lacks(t.sent(2), 'No answer yet')
  t.has(t.sent(3), 'this change is unchecked')
  t.has(t.sent(4), 'offers textDocument/hover')
  t.turn('more', t.call('file_delete', { path = 'new.txt' }), { text = 'Done.' })
  local uri = vim.uri_from_fname(vim.fn.getcwd() .. '/new.txt')
  t.same(received['workspace/didChangeWatchedFiles'].changes, { { uri = uri, type = 3 } })
end

T['pulls diagnostics, and converts from UTF-32'] = function()
  t.unasked()
  local buf = t.open('a.txt', '😀😀 one\n')
  local range = { start = { line = 0, character = 3 }, ['end'] = { line = 0, character = 6 } }
  local asked
  serve({ positionEncoding = 'utf-32', renameProvider = true, diagnosticProvider = {} }, {
    ['textDocument/rename'] = function(params)
      asked = params.position
      return { changes = { [params.textDocument.uri] = { { range = vim.deepcopy(range), newText = params.newName } } } }
    end,
    ['textDocument/diagnostic'] = function()
      local broken = t.text(buf):find('two')
      return { kind = 'full', items = { broken and { range = vim.deepcopy(range), message = 'two is taken' } } }
    end,
  })
  t.turn(
    'go',
    t.call('code_rename', { path = 'a.txt', line = 1, symbol = 'one', new_name = 'two' }),
    { text = 'Done.' }
  )
  t.same({ asked, t.text(buf) }, { range.start, '😀😀 two' })
  t.has(t.sent(), 'introduced errors:\na.txt:1: error: two is taken')
  t.same(select(2, t.sent():gsub('two is taken', '')), 1)
end

return T
