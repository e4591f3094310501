-- What the statusline and the chat's window bars show.
local util = require('agent-ls.util')

local M = { turns = 0, questions = 0, hunks = 0 }

local FRAMES, FRAME_MS = { '◐', '◓', '◑', '◒' }, 200
local spinner = assert(vim.uv.new_timer())

function M.redraw()
  vim.cmd('silent! redrawstatus!')
end

---@param name 'turns'|'questions'|'hunks'
---@param count integer
function M.set(name, count)
  M[name] = count
  if M.turns > M.questions then
    spinner:start(FRAME_MS, FRAME_MS, vim.schedule_wrap(M.redraw))
  else
    spinner:stop()
  end
  M.redraw()
end

function M.frame()
  return FRAMES[math.floor(vim.uv.now() / FRAME_MS) % #FRAMES + 1]
end

--- It holds only our own words, so it is safe wherever a statusline plugin puts it.
function M.line()
  local switch = package.loaded['agent-ls.chat.switch']
  local done = #vim.tbl_filter(function(c)
    return c.unseen
  end, switch and switch.others or {})
  if M.questions > 0 then
    return 'Agent: ' .. util.count(M.questions, 'question')
  elseif M.turns > 0 then
    return ('Agent: %sworking %s'):format(M.turns > 1 and M.turns .. ' ' or '', M.frame())
  elseif done > 0 then
    return ('Agent: %s done'):format(util.count(done, 'conversation'))
  end
  return M.hunks > 0 and ('Agent: %s to review'):format(util.count(M.hunks, 'hunk')) or ''
end

--- Makes text a part of a 'winbar', in which it stays text.
---@param group string
---@param text string
function M.item(group, text)
  return ('%%#%s#%s%%*'):format(group, text:gsub('%c', ' '):gsub('%%', '%%%%'))
end

return M
