-- A floating window that the user has asked for, answered with one key.
local panel = require('agent-ls.panel')
local rows = require('agent-ls.rows')
local util = require('agent-ls.util')

local M = {}

local WIDTH = 66
-- Many themes give a float another background than its title and footer.
local COLOURS = 'NormalFloat:Normal,FloatBorder:AgentLsMuted,FloatTitle:AgentLsUser,FloatFooter:Normal'

--- Returns the key that was chosen, or nothing where the user left.
---@async
---@param title string
---@param shown agent-ls.Row[]
---@param choices [string, string][] Keys with their labels.
---@return string?
function M.ask(title, shown, choices)
  local buf, footer = vim.api.nvim_create_buf(false, true), {}
  vim.bo[buf].bufhidden, vim.bo[buf].modeline = 'wipe', false
  panel.set_lines(buf, 0, -1, rows.texts(shown))
  require('agent-ls.painter').attach(buf, shown)
  for _, choice in ipairs(vim.list_extend(vim.list_slice(choices), { { 'q', choices[1] and 'cancel' or 'close' } })) do
    vim.list_extend(footer, { { ' ' .. choice[1], 'AgentLsKey' }, { (' %s '):format(choice[2]), 'FloatFooter' } })
  end
  local width = math.min(WIDTH, vim.o.columns - 2)
  local place = { relative = 'editor', width = width, height = 1, row = 0, col = (vim.o.columns - width) / 2 - 1 }
  local frame = { border = 'rounded', title = (' %s '):format(title), footer = footer }
  local win = panel.window(buf, vim.tbl_extend('error', place, frame), { foldenable = false, winhighlight = COLOURS })
  place.height = math.max(1, math.min(vim.api.nvim_win_text_height(win, {}).all, vim.o.lines - 4))
  place.row = (vim.o.lines - place.height) / 2 - 2
  vim.api.nvim_win_set_config(win, place)
  vim.cmd.stopinsert()
  vim.api.nvim_set_current_win(win)
  local answer = util.await(function(done)
    for _, choice in ipairs({ { 'q' }, { '<Esc>' }, { '<C-c>' }, unpack(choices) }) do
      vim.keymap.set('n', choice[1], function()
        done(choice[2] and choice[1])
      end, { buffer = buf, nowait = true })
    end
    vim.api.nvim_create_autocmd('WinLeave', {
      buffer = buf,
      callback = function()
        done()
      end,
    })
  end)
  pcall(vim.api.nvim_win_close, win, true)
  return answer
end

return M
