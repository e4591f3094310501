-- An edit of some lines, in a conversation of its own.
require('agent-ls.highlights')
local util = require('agent-ls.util')

local M = {}

local namespace = vim.api.nvim_create_namespace('agent-ls.inline')
--- An instruction that failed, offered again at the next prompt.
---@type string?
local undelivered

---@param buf integer
---@param turn agent-ls.Turn
---@param result table?
local function report(buf, turn, result)
  local changed = result and util.list(result.changes)[1]
  local words = result and (changed and result.remark or not changed and result.text) or ''
  if turn.failure then
    util.warn(turn.failure)
  elseif words:find('%S') and vim.api.nvim_get_current_buf() == buf then
    local syntax = require('agent-ls.painter').can_parse(words) and 'markdown' or ''
    local options = { border = 'rounded', title = ' Agent ', max_width = 80 }
    -- The edit has moved the cursor, and Neovim would close the window when it notices.
    vim.defer_fn(function()
      vim.lsp.util.open_floating_preview(util.lines(words), syntax, options)
    end, 10)
  elseif words:find('%S') then
    util.notify(words)
  elseif result and not changed then
    util.notify('Nothing was changed.')
  end
end

---@param buf integer
---@param lines agent-ls.Lines
---@param instruction string
local function run(buf, lines, instruction)
  local mark = vim.api.nvim_buf_set_extmark(buf, namespace, lines[1] - 1, 0, {
    end_row = lines[2] - 1,
    sign_text = '┃',
    sign_hl_group = 'AgentLsWorking',
    virt_text = { { ' Agent: editing…', 'AgentLsWorking' } },
    strict = false,
  })
  local conversation = require('agent-ls.chat.conversation')
  require('agent-ls.turn').start({
    inline = true,
    on_event = function(event)
      local place = vim.api.nvim_buf_is_loaded(buf)
        and vim.api.nvim_buf_get_extmark_by_id(buf, namespace, mark, { details = true })
      if event.type == 'start' and place and place[3] then
        local label = { { (' %s is editing…'):format(util.one_line(event.model)), 'AgentLsWorking' } }
        local details = vim.tbl_extend('force', place[3], { id = mark, virt_text = label })
        details.ns_id = nil
        vim.api.nvim_buf_set_extmark(buf, namespace, place[1], place[2], details)
      elseif event.type == 'notice' and event.level == 'warning' then
        util.warn(event.message)
      end
    end,
    on_end = function(turn, result)
      if vim.api.nvim_buf_is_valid(buf) then
        vim.api.nvim_buf_del_extmark(buf, namespace, mark)
      end
      undelivered = turn.failure and instruction
      report(buf, turn, result)
    end,
  }, {
    message = instruction,
    model = conversation.current.model,
    effort = conversation.current.effort,
    editRange = { uri = vim.uri_from_bufnr(buf), range = require('agent-ls.context').range(lines) },
  }, buf)
end

--- Edits lines of the current buffer, asking for the instruction where there is none.
---@param lines agent-ls.Lines
---@param instruction string
function M.edit(lines, instruction)
  local buf = vim.api.nvim_get_current_buf()
  if not util.is_file(buf) or not vim.bo[buf].modifiable then
    util.warn('An inline edit needs a modifiable buffer with a file name.')
  elseif instruction ~= '' then
    run(buf, lines, instruction)
  else
    vim.ui.input({ prompt = 'Agent, change this: ', default = undelivered }, function(typed)
      if typed and typed:find('%S') and vim.api.nvim_buf_is_loaded(buf) then
        run(buf, lines, typed)
      end
    end)
  end
end

return M
