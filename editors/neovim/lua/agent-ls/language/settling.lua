-- Tells whether a buffer's diagnostics are those of its current text. LSP has no message for that,
-- so this compares what Neovim last sent the servers with what they have published since.
local M = {}

-- Servers publish in bursts, a file at a time.
local QUIET_MS = 200
-- These check the rest of the workspace so long after a change.
local SECOND_PASS_MS = { gopls = 1300 }
--- A server that has been silent for this long is not waited for again.
M.PATIENCE_MS = 3500

---@type table<integer, { version: integer, sent_at: integer, answered: boolean }>
local documents = {}
local calm_at, is_own = 0, false

---@param delay_ms integer
local function disturb(delay_ms)
  calm_at = math.max(calm_at, vim.uv.now() + delay_ms)
end

--- Completion services, for one, attach to everything and never report on it.
---@param client vim.lsp.Client
function M.is_checker(client)
  local can = client.server_capabilities or {}
  return not client.initialized or (can.definitionProvider or can.diagnosticProvider or can.codeActionProvider) ~= nil
end

---@param data { client_id: integer, method: string, params: table }
local function sent(data)
  local client = vim.lsp.get_client_by_id(data.client_id)
  if not client or client.name == 'agent-ls' or not M.is_checker(client) then
    return
  end
  if data.method == 'textDocument/didOpen' or data.method == 'textDocument/didChange' then
    local buf = vim.uri_to_bufnr(data.params.textDocument.uri)
    disturb(documents[buf] and SECOND_PASS_MS[client.name] or 0)
    documents[buf] = { version = data.params.textDocument.version, sent_at = vim.uv.now(), answered = false }
  elseif data.method == 'workspace/didChangeWatchedFiles' then
    disturb(SECOND_PASS_MS[client.name] or QUIET_MS)
  end
end

--- Starts watching. What was sent before is taken as answered.
function M.watch()
  for _, client in ipairs(require('agent-ls.language.servers').others()) do
    for buf in pairs(client.initialized and client.attached_buffers or {}) do
      documents[buf] = documents[buf] or { version = vim.lsp.util.buf_versions[buf], sent_at = 0, answered = true }
    end
  end
  local group = vim.api.nvim_create_augroup('agent-ls.settling', {})
  local function on(name, callback)
    vim.api.nvim_create_autocmd(name, { group = group, callback = callback })
  end
  on('LspNotify', function(event)
    sent(event.data)
  end)
  on('BufUnload', function(event)
    documents[event.buf] = nil
  end)
  on('DiagnosticChanged', function(event)
    if not is_own then
      disturb(QUIET_MS)
      if documents[event.buf] then
        documents[event.buf].answered = true
      end
    end
  end)
end

--- Runs work whose diagnostics are no answer from another server.
---@param work fun()
function M.ignoring(work)
  is_own = true
  local ok, err = pcall(work)
  is_own = false
  assert(ok, err)
end

--- 'silent' is unanswered too, but no longer worth waiting for.
---@param buf integer
---@param checkers vim.lsp.Client[]
---@return 'answered'|'waiting'|'silent'
function M.state(buf, checkers)
  local document = documents[buf]
  if vim.iter(checkers):any(function(client)
    return not client.initialized
  end) then
    return 'waiting'
  elseif not document or not checkers[1] then
    return 'answered'
  elseif document.version ~= vim.lsp.util.buf_versions[buf] then
    return 'waiting'
  elseif document.answered then
    return 'answered'
  end
  return vim.uv.now() - document.sent_at < M.PATIENCE_MS and 'waiting' or 'silent'
end

function M.is_calm()
  return vim.uv.now() >= calm_at
end

return M
