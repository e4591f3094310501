local positions = require('agent-ls.language.positions')
local servers = require('agent-ls.language.servers')
local util = require('agent-ls.util')

local M = {}

local START_TIMEOUT_MS = 10000
local ANSWER_TIMEOUT_MS = 20000

---@async
---@param client vim.lsp.Client
---@param request { method: vim.lsp.protocol.Method.ClientToServer.Request, params: table }
---@param uri string?
---@param buf integer?
---@return lsp.ResponseError?, any
local function ask_one(client, request, uri, buf)
  local params, reply = vim.deepcopy(request.params), nil
  positions.convert(params, uri, 'utf-8', client.offset_encoding)
  local _, id = client:request(request.method, params, function(err, result)
    reply = { err = err, result = result }
  end, buf)
  util.poll(ANSWER_TIMEOUT_MS, function()
    return reply or client:is_stopped()
  end)
  if not reply then
    if id then
      client:cancel_request(id)
    end
    return { code = 0, message = 'no answer' }
  end
  positions.convert(reply.result, uri, client.offset_encoding, 'utf-8')
  return reply.err, reply.result
end

--- Answers agent/lookup from the first server that knows, or for the workspace's symbols from all.
---@async
---@param request { method: vim.lsp.protocol.Method.ClientToServer.Request, params: table }
function M.ask(request)
  local uri = vim.tbl_get(request.params, 'textDocument', 'uri')
  local buf = uri and (servers.open({ uri })[uri] or error('the file cannot be opened', 0))
  util.poll(START_TIMEOUT_MS, function()
    return vim.iter(servers.others(buf)):all(function(client)
      return client.initialized
    end)
  end)
  local able = vim.tbl_filter(function(client)
    return client.initialized and client:supports_method(request.method, buf)
  end, servers.others(buf))
  local failure = not able[1]
    and ('none that is running %soffers %s'):format(uri and 'for this file ' or '', request.method)
  local symbols = {}
  for _, client in ipairs(able) do
    local err, result = ask_one(client, request, uri, buf)
    if err then
      failure = client.name .. ': ' .. err.message
    elseif not uri then
      vim.list_extend(symbols, util.list(result))
    elseif next(util.list(result)) then
      return result
    end
  end
  if failure and not symbols[1] then
    error(failure, 0)
  end
  return symbols[1] and symbols
end

return M
