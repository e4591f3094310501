-- The one server of this Neovim, and the requests to it.
local util = require('agent-ls.util')
local workspace = require('agent-ls.workspace')

local M = {}

local START_TIMEOUT_MS = 10000
local STOP_TIMEOUT_MS = 2000
local MAX_FILE_BYTES = 32 * 1024 * 1024
local FILE_EVENTS = { 'BufReadPost', 'BufNewFile', 'BufAdd', 'BufFilePost', 'BufWinEnter' }

---@type vim.lsp.Client?
local client
--- What awaits a reply. Neovim would never call these back once the server has gone.
---@type table<function, true>
local waiting = {}
local restarting = false

--- Unlisted buffers are some plugin's working copies, ours included, and the disk speaks for them.
---@param buf integer
local function is_document(buf)
  return util.is_file(buf)
    and (vim.bo[buf].buflisted or vim.fn.bufwinid(buf) ~= -1)
    and vim.api.nvim_buf_get_offset(buf, vim.api.nvim_buf_line_count(buf)) <= MAX_FILE_BYTES
end

---@param buf integer
local function attach(buf)
  if client and is_document(buf) then
    vim.lsp.buf_attach_client(buf, client.id)
  end
end

local function follow_buffers()
  local group = vim.api.nvim_create_augroup('agent-ls.server', {})
  vim.api.nvim_create_autocmd(FILE_EVENTS, {
    group = group,
    callback = vim.schedule_wrap(function(event)
      attach(event.buf)
    end),
  })
  local function when_attached(name, action)
    vim.api.nvim_create_autocmd(name, {
      group = group,
      callback = function(event)
        if client and vim.lsp.buf_is_attached(event.buf, client.id) then
          action(event.buf, client.id)
        end
      end,
    })
  end
  -- Neovim would go on sending a renamed buffer's changes without opening it under its new name.
  when_attached('BufFilePre', vim.lsp.buf_detach_client)
  -- It also keeps the version over a reload, so an edit of the old text would pass for current.
  when_attached('BufReadPost', function(buf)
    vim.lsp.util.buf_versions[buf] = vim.b[buf].changedtick
  end)
end

---@param code integer
---@param signal integer
local function exited(code, signal)
  local cause = signal ~= 0 and 'signal ' .. signal or 'status ' .. code
  local message = restarting and 'The server was restarted.'
    or ('The server stopped (%s). Run :Agent restart; :checkhealth agent-ls names its log.'):format(cause)
  client = nil
  require('agent-ls.approval').withdraw({})
  for done in pairs(waiting) do
    done({ message = message })
  end
end

---@param cmd string[]
local function launch(cmd)
  workspace.join()
  local capabilities = vim.lsp.protocol.make_client_capabilities()
  capabilities.general.positionEncodings = { 'utf-8' }
  capabilities.experimental =
    { agent = { approve = true, save = true, diagnostics = true, lookup = true, review = true } }
  local folders = workspace.describe(1)
  local id = vim.lsp.start({
    name = 'agent-ls',
    cmd = cmd,
    root_dir = workspace.folders[1],
    workspace_folders = folders[1] and folders,
    init_options = require('agent-ls.saved').over(require('agent-ls.config').settings),
    capabilities = capabilities,
    flags = { debounce_text_changes = 0 },
    handlers = require('agent-ls.handlers'),
    on_init = vim.schedule_wrap(function()
      require('agent-ls.review').load()
    end),
    on_attach = require('agent-ls.suggestions').attach,
    on_exit = vim.schedule_wrap(exited),
  }, {
    attach = false,
    reuse_client = function()
      return false
    end,
  })
  client = id and vim.lsp.get_client_by_id(id) or nil
  require('agent-ls.language.settling').watch()
  follow_buffers()
  vim.tbl_map(attach, vim.api.nvim_list_bufs())
end

--- Starts the server once a file is open. A missing binary is left for the first :Agent to explain.
function M.start_with_first_file()
  local function try()
    if not vim.iter(vim.api.nvim_list_bufs()):any(is_document) then
      return false
    end
    local cmd = not client and require('agent-ls.binary').find()
    if cmd then
      launch(cmd)
    end
    return true
  end
  if not try() then
    vim.api.nvim_create_autocmd('BufWinEnter', { callback = try })
  end
end

function M.is_running()
  return client ~= nil and not client:is_stopped()
end

--- Returns the running server, starting it if need be, or throws how to fix it.
---@async
---@return vim.lsp.Client
function M.connect()
  if not client then
    local cmd, fix = require('agent-ls.binary').find()
    launch(cmd or error(fix, 0))
  end
  util.poll(START_TIMEOUT_MS, function()
    return not client or client.initialized
  end)
  if not (client and client.initialized) then
    error('The server did not start. Run :checkhealth agent-ls, then :Agent restart.', 0)
  elseif vim.tbl_get(client.server_capabilities, 'experimental', 'agent', 'version') ~= 1 then
    error('The server and the plugin do not match. Update both, or run :Agent build.', 0)
  end
  return client
end

--- Makes sure that the server knows the buffer that the user asks from, and its project.
---@async
---@param buf? integer
function M.join(buf)
  local connected = M.connect()
  local added = workspace.join(buf)
  if added[1] then
    connected.workspace_folders = workspace.describe(1)
    connected:notify('workspace/didChangeWorkspaceFolders', { event = { added = added, removed = {} } })
  end
  vim.tbl_map(attach, vim.api.nvim_list_bufs())
end

--- Returns a request's error or result, or nothing if it was cancelled.
---@async
---@param method string
---@param params? table
---@param on_sent? fun(cancel: fun())
---@return lsp.ResponseError?, any
function M.try(method, params, on_sent)
  local rpc = M.connect().rpc
  local reply
  local err, result = util.await(function(done)
    reply, waiting[done] = done, true
    -- Neovim drops the reply to a cancelled request. Only the last callback, which comes first, tells of it.
    local sent, id = rpc.request(method, next(params or {}) and params or vim.empty_dict(), done, function()
      vim.schedule(vim.schedule_wrap(done))
    end)
    if not sent then
      done({ message = 'The server has stopped. Run :Agent restart.' })
    elseif on_sent then
      on_sent(function()
        rpc.notify('$/cancelRequest', { id = id })
      end)
    end
  end)
  waiting[reply] = nil
  return err, result
end

--- Returns a request's result, or throws its error's message.
---@async
---@param method string
---@param params? table
---@return any
function M.request(method, params)
  local err, result = M.try(method, params)
  if err then
    error(err.message, 0)
  end
  return result
end

---@async
function M.restart()
  local old = client
  local function gone()
    return client ~= old
  end
  if old then
    restarting = true
    old:stop()
    util.poll(STOP_TIMEOUT_MS, gone)
    old.rpc.terminate()
    util.poll(STOP_TIMEOUT_MS, gone)
    restarting = false
  end
  M.connect()
end

return M
