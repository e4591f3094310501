-- One turn's changes to a file, side by side in a tab page of their own.
local server = require('agent-ls.server')
local status = require('agent-ls.status')
local util = require('agent-ls.util')

local M = {}

---@param command string Opens the window.
---@param change agent-ls.Change
---@param side 'before'|'after'
local function show(command, change, side)
  local buf = vim.api.nvim_create_buf(false, true)
  vim.bo[buf].bufhidden, vim.bo[buf].modeline = 'wipe', false
  require('agent-ls.panel').set_lines(buf, 0, -1, util.lines(change[side] or ''))
  vim.cmd(command .. buf)
  vim.bo[buf].filetype = vim.filetype.match({ filename = vim.uri_to_fname(change.uri) }) or ''
  -- A window that is split off the chat has inherited its options.
  vim.cmd('setlocal winfixbuf< winfixwidth< | diffthis')
  vim.wo[0][0].winbar = status.item('Title', (' %s, %s the turn'):format(util.name(change.uri), side))
    .. '%='
    .. status.item('AgentLsMuted', 'q closes ')
  vim.keymap.set('n', 'q', '<Cmd>tabclose<CR>', { buffer = buf, nowait = true, desc = 'Agent: close the diff' })
end

--- Shows the turn at the chat's cursor, or else the latest.
---@async
function M.open()
  local start = require('agent-ls.chat.transcript').turn_at_cursor()
  local result = server.request('agent/changes', { turnId = start and start.turnId, withAfter = true })
  local changes = vim.tbl_filter(function(change)
    return change.before or change.after
  end, util.list(result.changes))
  local change = #changes == 1 and changes[1]
    or util.pick(changes, 'Diff', 'That turn has no changed text to show.', function(item)
      return item.kind .. ' ' .. util.name(item.uri)
    end)
  if change then
    show('tab sbuffer ', change, 'before')
    show('vertical rightbelow sbuffer ', change, 'after')
  end
end

return M
