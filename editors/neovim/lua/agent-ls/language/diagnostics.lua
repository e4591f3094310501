local positions = require('agent-ls.language.positions')
local servers = require('agent-ls.language.servers')
local settling = require('agent-ls.language.settling')
local util = require('agent-ls.util')

local M = {}

--- One file's diagnostics on their way.
---@class agent-ls.Check
---@field buf integer
---@field pulled table<integer, lsp.Diagnostic[]|false> By client; false until it has answered.
---@field failed? boolean

---@param buf integer
local function checkers(buf)
  return vim.tbl_filter(settling.is_checker, servers.others(buf))
end

--- Asks the servers that wait to be asked, which Neovim does only for visible buffers.
---@param check agent-ls.Check
local function pull(check)
  for _, client in ipairs(checkers(check.buf)) do
    if check.pulled[client.id] == nil and client.initialized and client.server_capabilities.diagnosticProvider then
      local uri = vim.uri_from_bufnr(check.buf)
      check.pulled[client.id] = false
      client:request('textDocument/diagnostic', { textDocument = { uri = uri } }, function(err, result)
        check.failed = check.failed or err ~= nil
        check.pulled[client.id] = util.list(result and result.items)
        positions.convert(check.pulled[client.id], uri, client.offset_encoding, 'utf-8')
      end, check.buf)
    end
  end
end

---@param check agent-ls.Check
local function state(check)
  if vim.list_contains(vim.tbl_values(check.pulled), false) then
    return 'waiting'
  end
  return check.failed and 'silent'
    or settling.state(
      check.buf,
      vim.tbl_filter(function(client)
        return not check.pulled[client.id]
      end, checkers(check.buf))
    )
end

--- What Neovim holds for a buffer and what was just pulled, less the agent's own diagnostics.
---@param buf integer
---@param pulled? table<integer, lsp.Diagnostic[]|false>
---@return lsp.Diagnostic[]
function M.of(buf, pulled)
  local found, fresh = {}, {}
  for id, diagnostics in pairs(pulled or {}) do
    vim.list_extend(found, diagnostics or {})
    fresh[tostring(id)] = diagnostics
  end
  local namespaces = vim.diagnostic.get_namespaces()
  for _, d in ipairs(vim.diagnostic.get(buf)) do
    -- Neovim keeps what it pulled itself under "nvim.lsp.NAME.CLIENT_ID.PROVIDER".
    local is_replaced = fresh[namespaces[d.namespace].name:match('lsp%..-%.(%d+)%.')]
    if d.source ~= 'agent-ls' and not is_replaced then
      local range =
        { start = { line = d.lnum, character = d.col }, ['end'] = { line = d.end_lnum, character = d.end_col } }
      table.insert(found, { range = range, severity = d.severity, source = d.source, message = d.message })
    end
  end
  return found
end

--- Answers agent/diagnostics: the files asked for once they have settled, and any other with errors.
---@async
---@param params { uris?: string[] }
function M.report(params)
  local started, uris = vim.uv.now(), util.list(params.uris)
  local everything = not uris[1]
  if everything then
    uris = vim.iter(vim.api.nvim_list_bufs()):filter(util.is_file):map(vim.uri_from_bufnr):totable()
  end
  ---@type table<string, agent-ls.Check>
  local checks = vim.tbl_map(function(buf)
    return { buf = buf, pulled = {} }
  end, servers.open(uris))

  util.poll(settling.PATIENCE_MS - (vim.uv.now() - started), function()
    local covered, waiting = everything, false
    for _, check in pairs(checks) do
      pull(check)
      covered, waiting = covered or checkers(check.buf)[1] ~= nil, waiting or state(check) == 'waiting'
    end
    return not covered or not waiting and settling.is_calm()
  end)

  local items, seen = {}, {}
  for uri, check in pairs(checks) do
    if vim.api.nvim_buf_is_valid(check.buf) then
      seen[check.buf] = true
      table.insert(
        items,
        { uri = uri, diagnostics = M.of(check.buf, check.pulled), pending = state(check) ~= 'answered' }
      )
    end
  end
  for _, d in ipairs(vim.diagnostic.get(nil, { severity = not everything and vim.diagnostic.severity.ERROR or nil })) do
    if not seen[d.bufnr] and vim.api.nvim_buf_is_valid(d.bufnr) then
      seen[d.bufnr] = true
      table.insert(items, { uri = vim.uri_from_bufnr(d.bufnr), diagnostics = M.of(d.bufnr) })
    end
  end
  return { items = items }
end

return M
