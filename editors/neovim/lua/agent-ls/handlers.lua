-- What the server asks of the editor. Neovim runs each request's handler in a coroutine.

---@param module string
---@param name string
---@return lsp.Handler
local function forward(module, name)
  return function(_, params)
    local ok, result = pcall(require('agent-ls.' .. module)[name], params)
    if ok then
      return result or vim.NIL
    end
    return nil, vim.lsp.rpc.rpc_response_error(vim.lsp.protocol.ErrorCodes.InternalError, tostring(result))
  end
end

--- A long message asks for Enter, and would swallow a key that the user types. So it waits for the end of Insert mode.
---@type lsp.Handler
local function show_message(err, params, context)
  if not vim.fn.mode():match('[iR]') then
    return vim.lsp.handlers['window/showMessage'](err, params, context)
  end
  local try_again = vim.schedule_wrap(function()
    show_message(err, params, context)
  end)
  vim.api.nvim_create_autocmd('ModeChanged', { once = true, callback = try_again })
end

---@type table<string, lsp.Handler>
return {
  ['window/showMessage'] = show_message,
  ['workspace/applyEdit'] = forward('buffers', 'apply_edit'),
  ['agent/save'] = forward('buffers', 'save'),
  ['agent/approve'] = forward('approval', 'ask'),
  ['agent/diagnostics'] = forward('language.diagnostics', 'report'),
  ['agent/lookup'] = forward('language.lookup', 'ask'),

  ['agent/didWithdrawQuestion'] = function(_, params)
    require('agent-ls.approval').withdraw(params)
  end,

  ['agent/didChangeFiles'] = function(_, params)
    require('agent-ls.language.servers').files_changed(params.uris)
  end,

  ['agent/didChangeReview'] = function(_, params)
    require('agent-ls.review').update(params)
  end,

  ['$/progress'] = function(err, params, context)
    if not require('agent-ls.turn').receive(params.token, params.value) then
      vim.lsp.handlers['$/progress'](err, params, context)
    end
  end,

  ['textDocument/publishDiagnostics'] = function(err, params, context)
    require('agent-ls.language.settling').ignoring(function()
      vim.lsp.handlers['textDocument/publishDiagnostics'](err, params, context)
    end)
  end,
}
