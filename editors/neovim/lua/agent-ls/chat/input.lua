-- The buffer that messages are written in.
local util = require('agent-ls.util')

local M = {}

local MIN_HEIGHT, MAX_HEIGHT = 3, 12

local namespace = vim.api.nvim_create_namespace('agent-ls.input')

---@type integer?
M.buf = nil
--- Text that came back while there was no buffer.
local unplaced = ''
--- The @ or / word that was last completed, so that a dismissed menu stays closed.
---@type string?
local completed

local function is_loaded()
  return M.buf ~= nil and vim.api.nvim_buf_is_loaded(M.buf)
end

---@return string
function M.text()
  return is_loaded() and table.concat(vim.api.nvim_buf_get_lines(M.buf, 0, -1, false), '\n') or unplaced
end

function M.is_empty()
  return not M.text():find('%S')
end

--- Grows and shrinks the window with its text.
function M.fit()
  local win = require('agent-ls.panel').window_of(M.buf)
  if win then
    local most = math.max(MIN_HEIGHT, math.min(MAX_HEIGHT, math.floor(vim.o.lines / 3)))
    local height = math.min(most, math.max(MIN_HEIGHT, vim.api.nvim_win_text_height(win, {}).all)) + 1
    if height ~= vim.api.nvim_win_get_height(win) then
      vim.api.nvim_win_set_height(win, height)
      require('agent-ls.chat.transcript').keep_end_in_view()
    end
  end
end

---@param text string
function M.set(text)
  if is_loaded() then
    vim.api.nvim_buf_set_lines(M.buf, 0, -1, false, vim.split(text, '\n', { plain = true }))
    M.fit()
  else
    unplaced = text
  end
end

--- Puts a message that was not delivered ahead of whatever has been typed since.
---@param message string
function M.restore(message)
  if message ~= '' then
    M.set(M.is_empty() and message or message .. '\n\n' .. M.text())
    for _, win in ipairs(is_loaded() and vim.fn.win_findbuf(M.buf) or {}) do
      vim.api.nvim_win_set_cursor(win, { vim.api.nvim_buf_line_count(M.buf), vim.v.maxcol })
    end
  end
end

---@return string? word The @ word that ends at the cursor, or the / word among those that start the message.
local function word_at_cursor()
  local before = ' ' .. vim.api.nvim_get_current_line():sub(1, vim.fn.col('.') - 1)
  local command = vim.fn.line('.') == 1 and before:find('^ /') and before:match('%s(/[^%s/]*)$')
  return vim.fn.mode() == 'i' and (command or before:match('%s(@"[^"]*)$') or before:match('[%s(](@[^%s"]*)$')) or nil
end

---@async
---@param word string
---@return table[] items None where the word is complete.
local function candidates(word)
  local request, query = require('agent-ls.server').request, word:gsub('^."?', '')
  if word:find('^@') then
    -- The folder of the file beside the chat may not have joined the workspace yet.
    require('agent-ls.server').join(require('agent-ls.context').buffer())
    local paths = util.list(request('agent/completePath', { query = query }).paths)
    return vim.tbl_map(function(path)
      return { word = path:find('%s') and ('@"%s"'):format(path) or '@' .. path, abbr = path, equal = 1 }
    end, paths[1] ~= query and paths or {})
  end
  local commands = util.list(request('agent/listCommands').commands)
  return vim.tbl_map(function(command)
    local abbr = util.cut(util.one_line(('/%s %s'):format(command.name, command.argumentHint or '')), 24)
    return {
      word = '/' .. command.name,
      abbr = abbr,
      menu = util.cut(util.one_line(command.description), 48),
      equal = 1,
    }
  end, query == '' and commands or vim.fn.matchfuzzy(commands, query, { key = 'name' }))
end

local function complete()
  local word = word_at_cursor()
  if word == completed or vim.fn.complete_info({ 'selected' }).selected ~= -1 then
    return
  end
  completed = word
  if not word then
    return
  end
  util.async(function()
    local ok, items = pcall(candidates, word)
    if vim.api.nvim_get_current_buf() == M.buf and word_at_cursor() == word then
      vim.fn.complete(vim.fn.col('.') - #word, ok and items or {})
    end
  end)
end

vim.api.nvim_set_decoration_provider(namespace, {
  on_win = function(_, _, buf)
    return buf == M.buf and vim.api.nvim_buf_get_offset(buf, vim.api.nvim_buf_line_count(buf)) <= 1
  end,
  on_line = function(_, _, buf)
    local hint = { { '@ attaches, / runs a command, g? lists keys', 'AgentLsBorder' } }
    vim.api.nvim_buf_set_extmark(
      buf,
      namespace,
      0,
      0,
      { virt_text = hint, virt_text_pos = 'overlay', ephemeral = true }
    )
  end,
})

function M.refill()
  M.set(unplaced)
  unplaced = ''
end

---@param buf integer
function M.attach(buf)
  M.buf = buf
  M.refill()
  vim.bo[buf].completeopt, vim.bo[buf].textwidth = 'menuone,noselect', 0
  local function on(events, callback)
    vim.api.nvim_create_autocmd(events, { buffer = buf, callback = callback })
  end
  on({ 'TextChangedI', 'TextChangedP' }, complete)
  on({ 'TextChanged', 'TextChangedI' }, M.fit)
  on('BufUnload', function()
    unplaced = M.text()
  end)
end

return M
