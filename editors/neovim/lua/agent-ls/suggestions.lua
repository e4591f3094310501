-- Inline completion. Neovim asks for suggestions and draws them, but goes on offering one after a keystroke has made it
-- wrong. So its requests pass through here, and after each keystroke it is given what is left of the answer.
local util = require('agent-ls.util')

local M = {}

local METHOD = 'textDocument/inlineCompletion'

--- The cursor at some moment. Rows and byte columns count from 0.
---@class agent-ls.Spot
---@field buf integer
---@field row integer
---@field col integer
---@field before string The line up to the cursor.
---@field after string The rest of the line.
---@field rows_below integer

--- The last answer, and the function that hands a text to Neovim in its place.
---@type { at: agent-ls.Spot, text: string, show: fun(text: string) }?
local offer
local last_request = 0
---@type table<integer, true>
local watched_clients, watched_buffers = {}, {}

---@return agent-ls.Spot
local function spot()
  local row, col = unpack(vim.api.nvim_win_get_cursor(0))
  local line = vim.api.nvim_get_current_line()
  return {
    buf = vim.api.nvim_get_current_buf(),
    row = row - 1,
    col = col,
    before = line:sub(1, col),
    after = line:sub(col + 1),
    rows_below = vim.api.nvim_buf_line_count(0) - row,
  }
end

---@param buf integer
local function is_wanted(buf)
  return vim.F.if_nil(vim.b[buf].agent_ls_completion, require('agent-ls.config').completion[vim.bo[buf].filetype], true)
end

--- What is left of the suggestion at the cursor. It is '' unless all that was typed since is its start.
---@return string
function M.remaining()
  local now = spot()
  if not (offer and offer.at.buf == now.buf and is_wanted(now.buf)) then
    return ''
  end
  local at = offer.at
  if now.row < at.row or now.after ~= at.after or now.rows_below ~= at.rows_below then
    return ''
  end
  local written = table.concat(vim.api.nvim_buf_get_text(0, at.row, 0, now.row, now.col, {}), '\n')
  local whole = at.before .. offer.text
  return #written >= #at.before and vim.startswith(whole, written) and whole:sub(#written + 1) or ''
end

local function refresh()
  if offer then
    offer.show(M.remaining())
  end
end

---@param buf integer
local function watch(buf)
  if watched_buffers[buf] then
    return
  end
  watched_buffers[buf] = true
  -- Autocommands wait while keys are queued. This does not, and so it comes before a get() among those keys.
  vim.api.nvim_buf_attach(buf, false, {
    on_lines = function()
      if offer then
        vim.schedule(refresh)
      end
    end,
    on_detach = function()
      watched_buffers[buf] = nil
    end,
  })
  local group = vim.api.nvim_create_augroup('agent-ls.suggestions', {})
  vim.api.nvim_create_autocmd('CursorMovedI', { group = group, callback = refresh })
  -- After CTRL-C, Neovim still draws and holds its last suggestion.
  vim.api.nvim_create_autocmd('ModeChanged', {
    group = group,
    pattern = 'i*:n',
    callback = function()
      vim.api.nvim_buf_clear_namespace(0, vim.api.nvim_create_namespace('nvim.lsp.inline_completion'), 0, -1)
    end,
  })
  vim.api.nvim_create_autocmd('InsertEnter', { group = group, callback = vim.schedule_wrap(refresh) })
end

--- Returns a handler for the answer to a request that is being sent now.
---@param client vim.lsp.Client
---@param neovims_handler lsp.Handler
---@return lsp.Handler
local function receive(client, neovims_handler)
  last_request = last_request + 1
  local request, at = last_request, spot()
  local function show(text)
    local is_drawn = vim.lsp.buf_is_attached(at.buf, client.id)
      and vim.lsp.inline_completion.is_enabled({ bufnr = at.buf, client_id = client.id })
    if is_drawn then
      local now = spot()
      local cursor = { line = now.row, character = now.col }
      local items = text == '' and {} or { { insertText = text, range = { start = cursor, ['end'] = cursor } } }
      -- The handler fails once Neovim has set the buffer's completion up anew, as after :edit! or :saveas. Not every
      -- such case has an event. The next request brings a handler that works.
      local context = { client_id = client.id, method = METHOD, bufnr = at.buf }
      local is_taken = pcall(neovims_handler, nil, { items = items }, context)
      if not is_taken then
        offer = nil
      end
    end
  end
  return function(_, result)
    if request == last_request and vim.api.nvim_buf_is_loaded(at.buf) then
      if offer and offer.at.buf ~= at.buf then
        offer.show('')
      end
      offer = { at = at, text = vim.tbl_get(result or {}, 'items', 1, 'insertText') or '', show = show }
      watch(at.buf)
      refresh()
    end
  end
end

---@param client vim.lsp.Client
---@param buf integer
function M.attach(client, buf)
  if not vim.lsp.inline_completion then
    return
  end
  if not watched_clients[client.id] then
    watched_clients[client.id] = true
    local request = client.request
    ---@diagnostic disable-next-line: duplicate-set-field
    function client.request(self, method, params, handler, bufnr)
      if method ~= METHOD or not handler then
        return request(self, method, params, handler, bufnr)
      elseif bufnr ~= vim.api.nvim_get_current_buf() or not is_wanted(bufnr) then
        return false
      end
      return request(self, method, params, receive(self, handler), bufnr)
    end
  end
  if vim.tbl_get(client.server_capabilities, 'experimental', 'agent', 'completion') then
    vim.lsp.inline_completion.enable(true, { bufnr = buf })
  end
end

--- Each matches the blanks at the start of a suggestion too.
local PARTS = { word = [[\v^\_s*%(\k+|%(\k@!\S)+)]], line = '\\v^\\_s*[^\n]*' }

--- Inserts the suggestion, or its next word or line.
---@param part? 'word'|'line'
function M.accept(part)
  local text, at = M.remaining(), spot()
  text = part and vim.fn.matchstr(text, PARTS[part]) or text
  if text == '' then
    return
  end
  local lines = vim.split(text, '\n')
  vim.api.nvim_buf_set_text(0, at.row, at.col, at.row, at.col, lines)
  vim.api.nvim_win_set_cursor(0, { at.row + #lines, (#lines == 1 and at.col or 0) + #lines[#lines] })
  refresh()
end

--- Switches suggestions off or on, for this buffer or for its file type.
---@async
---@param scope ''|'buffer'|'language'
function M.toggle(scope)
  if not vim.lsp.inline_completion then
    return util.warn('Inline completion needs Neovim 0.12. Until then, suggestions are in the completion menu.')
  end
  local buf, languages = vim.api.nvim_get_current_buf(), assert(require('agent-ls.config').completion)
  local client, filetype = require('agent-ls.server').connect(), vim.bo[buf].filetype
  if not vim.tbl_get(client.server_capabilities, 'experimental', 'agent', 'completion') then
    return util.warn('Set completion.model, then run :Agent restart. See :help agent-ls-completion.')
  end
  if scope == 'language' then
    languages[filetype], vim.b[buf].agent_ls_completion = languages[filetype] == false, nil
  else
    vim.b[buf].agent_ls_completion = not is_wanted(buf)
  end
  local where = scope == 'language' and ('the file type %q'):format(filetype) or 'this buffer'
  util.notify(('Completion is %s for %s.'):format(is_wanted(buf) and 'on' or 'off', where))
  refresh()
end

return M
