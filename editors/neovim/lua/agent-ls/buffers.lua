-- Edits, saves and reloads on the server's behalf. None of them may prompt, as the user may be typing.
local util = require('agent-ls.util')

local M = {}

--- Neovim's own check lets through version 0, future versions and all documents but the first.
---@param document lsp.OptionalVersionedTextDocumentIdentifier
local function is_current(document)
  local buf = util.loaded_buffer(document.uri)
  if type(document.version) ~= 'number' then
    return not (buf and vim.bo[buf].modified)
  end
  local version = buf and vim.lsp.util.buf_versions[buf]
  -- The server says 1 for an untouched buffer, to get around that check where there is no plugin.
  return version == document.version or version == 0 and document.version == 1
end

--- Setting 'undolevels' ends the undo step, so the user's typing and each edit are undone apart.
---@param buf integer
local function end_undo_step(buf)
  vim.bo[buf].undolevels = vim.bo[buf].undolevels
end

--- Edits of one group are one undo step, unless something else has changed the buffer between them.
---@param buf integer
---@param edits lsp.TextEdit[]
---@param group string?
local function edit(buf, edits, group)
  end_undo_step(buf)
  vim.api.nvim_buf_call(buf, function()
    if group and vim.b.agent_ls_undo_step == group .. vim.fn.changenr() then
      vim.cmd('silent! undojoin')
    end
  end)
  vim.lsp.util.apply_text_edits(edits, buf, 'utf-8')
  end_undo_step(buf)
  vim.b[buf].agent_ls_undo_step = group and group .. vim.api.nvim_buf_call(buf, vim.fn.changenr)
end

--- Deleting a buffer would close its windows.
---@param buf integer?
local function vacate(buf)
  for _, win in ipairs(buf and vim.fn.win_findbuf(buf) or {}) do
    vim.api.nvim_win_call(win, function()
      vim.cmd('hide enew')
    end)
  end
end

---@param params { edit: lsp.WorkspaceEdit, undoGroup?: string }
---@return lsp.ApplyWorkspaceEditResult
function M.apply_edit(params)
  local changes = util.list(params.edit.documentChanges)
  for _, change in ipairs(changes) do
    if change.textDocument and not is_current(change.textDocument) then
      return { applied = false, failureReason = 'The buffer has changed.' }
    end
    local buf = change.textDocument and util.loaded_buffer(change.textDocument.uri)
    if buf and not vim.bo[buf].modifiable then
      util.warn(('%s was not edited. To allow that, :set modifiable there.'):format(util.name(change.textDocument.uri)))
      return { applied = false, failureReason = 'The buffer is not modifiable.' }
    end
  end
  local ok, err = pcall(function()
    for _, change in ipairs(changes) do
      local uri = change.textDocument and change.textDocument.uri
      if uri then
        local buf = M.load(uri)
        vim.bo[buf].buflisted = true
        edit(buf, change.edits, params.undoGroup)
      else
        vacate(change.kind == 'delete' and util.loaded_buffer(change.uri) or nil)
        vim.lsp.util.apply_workspace_edit({ documentChanges = { change } }, 'utf-8')
      end
    end
  end)
  return { applied = ok, failureReason = err }
end

--- Writes without BufWritePre: a formatter would change text that the user has just approved.
--- The server has compared the buffer with the disk, so the bang overwrites nothing unseen.
---@param params { uris: string[] }
function M.save(params)
  local ignored = vim.o.eventignore
  vim.opt.eventignore:append('BufWritePre')
  local saved = vim.tbl_filter(function(uri)
    local buf = util.loaded_buffer(uri)
    if not buf or vim.bo[buf].readonly then
      return false
    end
    pcall(vim.api.nvim_buf_call, buf, function()
      vim.cmd('silent lockmarks write!')
    end)
    return not vim.bo[buf].modified
  end, params.uris)
  vim.o.eventignore = ignored
  return { saved = saved }
end

--- Loads a file out of sight.
---@param uri string
---@return integer buf
function M.load(uri)
  local buf = vim.uri_to_bufnr(uri)
  if not vim.api.nvim_buf_is_loaded(buf) then
    util.without_modelines(('silent! call bufload(%d)'):format(buf))
  end
  return buf
end

--- Takes up a file's new text on disk, unless its buffer has unsaved changes.
---@param buf integer
function M.reload(buf)
  if not vim.bo[buf].modified and vim.uv.fs_stat(vim.api.nvim_buf_get_name(buf)) then
    -- Without 'autoread', Neovim would ask.
    local answer = vim.api.nvim_create_autocmd('FileChangedShell', {
      buffer = buf,
      command = "let v:fcs_choice = v:fcs_reason ==# 'changed' ? 'edit' : ''",
    })
    util.without_modelines('silent! checktime ' .. buf)
    vim.api.nvim_del_autocmd(answer)
  end
end

return M
