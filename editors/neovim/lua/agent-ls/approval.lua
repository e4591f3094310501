-- Questions wait in a window that never takes the focus: a key decides only where the user has gone to it.
local panel = require('agent-ls.panel')
local rows = require('agent-ls.rows')
local status = require('agent-ls.status')
local util = require('agent-ls.util')

local M = {}

-- A narrower chat would fold a diff's lines, so the question takes the screen's width instead.
local MIN_COLUMNS = 72
-- A lower chat gives no lines back to an input that the question has squeezed.
local MIN_CHAT_LINES = 8
local CHOICES = {
  { key = 'y', decision = 'allow', label = 'allow' },
  { key = 'n', decision = 'deny', label = 'deny' },
  { key = 'f', decision = 'deny', label = 'deny, say why', feedback = true },
  { key = 'c', decision = 'allowConversation', label = 'allow in conversation' },
  { key = 'A', decision = 'allowAlways', label = 'always allow' },
}

--- The first is the one shown.
---@type { question: agent-ls.Question, reply: fun(answer: table) }[]
local queue = {}
---@type integer?
local buf
--- Where the user was before going to the question.
---@type { win: integer, inserting: boolean }?
local origin

---@param question agent-ls.Question
---@return agent-ls.Row[]
local function describe(question)
  local shown = rows.plain(question.summary, 'Title')
  local asker = require('agent-ls.chat.switch').find(question.conversationId)
  if asker and asker ~= require('agent-ls.chat.conversation').current then
    table.insert(shown, { text = ('Asked in "%s"'):format(util.cut(asker.title or '', 50)), group = 'AgentLsWarning' })
  end
  if question.command then
    for _, row in ipairs(rows.plain(question.command:gsub('\r', '^M'), nil, '$ ')) do
      row.filetype, row.offset, row.background = 'sh', 2, 'AgentLsCode'
      table.insert(shown, row)
    end
  elseif not util.list(question.changes)[1] and type(question.arguments) == 'table' and next(question.arguments) then
    vim.list_extend(shown, rows.plain(vim.inspect(question.arguments)))
  end
  vim.list_extend(shown, question.detail and rows.plain(question.detail, 'AgentLsMuted') or {})
  local keys = {}
  for _, choice in ipairs(CHOICES) do
    if vim.list_contains(question.decisions, choice.decision) then
      -- No-break spaces keep a key on one line with its label.
      vim.list_extend(keys, { { choice.key, 'AgentLsKey' }, { (' ' .. choice.label):gsub(' ', '\u{a0}') .. '  ' } })
    end
  end
  table.insert(shown, rows.join(keys))
  if question.offersAuto then
    table.insert(
      shown,
      rows.join({ { 'M', 'AgentLsKey' }, { ' mode auto: edit and run in the sandbox unasked, here from now on' } })
    )
  end
  return vim.list_extend(shown, (rows.diff(question.changes, '')))
end

local function close()
  local was_inside = vim.api.nvim_get_current_buf() == buf
  for _, win in ipairs(buf and vim.fn.win_findbuf(buf) or {}) do
    pcall(panel.close, win)
  end
  if was_inside and origin and vim.api.nvim_win_is_valid(origin.win) then
    vim.api.nvim_set_current_win(origin.win)
    if origin.inserting then
      vim.cmd.startinsert()
    end
  end
  origin = nil
  require('agent-ls.chat.input').fit()
  require('agent-ls.chat.transcript').keep_end_in_view()
end

---@param win integer
---@param share number The most that it may take of the screen's height.
local function fit(win, share)
  local height = math.min(math.floor(vim.o.lines * share), vim.api.nvim_win_text_height(win, {}).all + 1)
  local chat = panel.window_of(require('agent-ls.chat.transcript').buf)
  if
    chat
    and vim.fn.win_screenpos(chat)[2] == vim.fn.win_screenpos(win)[2]
    and vim.api.nvim_win_get_width(win) < vim.o.columns
  then
    -- A window grows downwards, into the input, so the room is taken from the chat.
    vim.fn.win_move_statusline(vim.fn.win_id2win(chat), vim.api.nvim_win_get_height(win) - height)
  else
    vim.api.nvim_win_set_height(win, height)
    if chat and vim.api.nvim_win_get_height(chat) > MIN_CHAT_LINES then
      require('agent-ls.chat.input').fit()
    end
  end
  require('agent-ls.chat.transcript').keep_end_in_view()
end

--- The server withdraws the question, and runs its call.
local function switch_to_auto()
  local question = queue[1] and queue[1].question
  if question and question.offersAuto then
    util.async(function()
      require('agent-ls.chat.conversation').set_mode('auto', question.conversationId)
    end)
  end
end

---@param new integer
local function prepare(new)
  vim.bo[new].undolevels, vim.bo[new].tabstop = -1, 4
  vim.api.nvim_create_autocmd('WinEnter', {
    buffer = new,
    callback = function()
      fit(vim.api.nvim_get_current_win(), 0.65)
    end,
  })
  for _, choice in ipairs(CHOICES) do
    vim.keymap.set('n', choice.key, function()
      M.decide(choice.decision, choice.feedback)
    end, { buffer = new, nowait = true, desc = 'Agent: ' .. choice.label })
  end
  vim.keymap.set('n', 'q', close, { buffer = new, nowait = true, desc = 'Agent: hide the question' })
  vim.keymap.set('n', 'M', switch_to_auto, { buffer = new, nowait = true, desc = 'Agent: mode auto' })
  vim.keymap.set('n', '<C-c>', function()
    require('agent-ls.turn').stop(function(turn)
      return queue[1] and turn.conversation_id == queue[1].question.conversationId
    end)
  end, { buffer = new, desc = 'Agent: stop' })
end

local function fill()
  local shown = queue[1] and describe(queue[1].question) or {}
  panel.set_lines(assert(buf), 0, -1, rows.texts(shown))
  require('agent-ls.painter').attach(assert(buf), shown)
end

--- Shows the first question under the chat, or else at the bottom of the screen.
function M.show()
  if not queue[1] or vim.fn.getcmdwintype() ~= '' then
    return
  end
  close()
  buf = buf and vim.api.nvim_buf_is_loaded(buf) and buf or panel.buffer('question', prepare, fill)
  fill()
  local chat = panel.window_of(require('agent-ls.chat.transcript').buf)
  chat = chat and vim.api.nvim_win_get_width(chat) >= MIN_COLUMNS and chat or nil
  local opened, win = pcall(panel.window, buf, { split = 'below', win = chat or -1, height = 2 }, {
    winbar = "%{%v:lua.require'agent-ls.approval'.winbar()%}",
    statusline = '%=',
    fillchars = panel.RULED,
    winfixheight = true,
    winhighlight = 'WinBar:AgentLsFolded,WinBarNC:AgentLsFolded,' .. panel.RULE_COLOURS,
    foldenable = false,
  })
  if not opened then
    return util.warn('A question waits. Make room, then run :Agent question.')
  end
  vim.api.nvim_win_set_cursor(win, { 1, 0 })
  fit(win, 0.5)
end

--- Moves a question that is in view, as the chat opens or closes.
function M.rearrange()
  local win = panel.window_of(buf)
  if win and not panel.is_alone(win) then
    M.show()
  end
end

function M.winbar()
  if not queue[1] then
    return ''
  end
  local risk = queue[1].question.risk
  local subject = queue[1].question.needsPerson and "the repository's own command" or risk .. ' risk'
  local title = (' Allow? %s%s'):format(subject, queue[2] and (' (1 of %d)'):format(#queue) or '')
  local focused = vim.api.nvim_win_get_buf(tonumber(vim.g.actual_curwin) or 0)
  local in_chat = vim.bo[focused].filetype == 'agent-ls-input' and require('agent-ls.chat.input').is_empty()
  local hint = focused == buf and 'q hides' or in_chat and '<CR> answers' or ':Agent question'
  local more = vim.fn.line('w$') < vim.fn.line('$') and ' ↓ more' or ''
  return status.item((risk == 'high' or risk == 'critical') and 'AgentLsError' or 'AgentLsWarning', title .. more)
    .. '%=%<'
    .. status.item('AgentLsKey', hint .. ' ')
end

--- Removes the questions that a test picks, with one answer for all.
---@param picks fun(question: agent-ls.Question): boolean
---@param answer table
local function settle(picks, answer)
  local first = queue[1]
  for i = #queue, 1, -1 do
    if picks(queue[i].question) then
      table.remove(queue, i).reply(answer)
    end
  end
  status.set('questions', #queue)
  if queue[1] ~= first then
    close()
    M.show()
  end
end

--- Answers agent/approve.
---@async
---@param question agent-ls.Question
function M.ask(question)
  return util.await(function(reply)
    table.insert(queue, { question = question, reply = reply })
    status.set('questions', #queue)
    if #queue == 1 then
      M.show()
    end
  end)
end

---@param conversation_id string?
function M.waits(conversation_id)
  return vim.iter(queue):any(function(waiting)
    return waiting.question.conversationId == conversation_id
  end)
end

--- Drops the questions that match each field given. The server no longer listens to their answers.
---@param which { conversationId?: string, callId?: string }
function M.withdraw(which)
  settle(function(question)
    return (which.conversationId or question.conversationId) == question.conversationId
      and (which.callId or question.callId) == question.callId
  end, { decision = 'deny' })
end

--- Goes to the question, opening it again if need be.
---@return boolean found
function M.focus()
  if queue[1] and not panel.window_of(buf) then
    M.show()
  end
  local win = queue[1] and panel.window_of(buf)
  if win and win ~= vim.api.nvim_get_current_win() then
    origin = { win = vim.api.nvim_get_current_win(), inserting = vim.fn.mode() == 'i' }
    vim.cmd.stopinsert()
    vim.api.nvim_set_current_win(win)
  end
  return win ~= nil
end

--- Answers the question in view. A hidden one is shown first.
---@param decision string
---@param with_feedback? boolean
function M.decide(decision, with_feedback)
  local asked = queue[1] and queue[1].question
  local function answer(feedback)
    settle(function(question)
      return question == asked
    end, { decision = decision, feedback = feedback })
  end
  if not asked then
    util.notify('No question is waiting.')
  elseif not panel.window_of(buf) then
    M.focus()
  elseif not vim.list_contains(asked.decisions, decision) then
    util.notify('This can only be allowed once.')
  elseif with_feedback then
    vim.ui.input({ prompt = 'Deny, and tell the agent: ' }, function(feedback)
      if feedback then
        answer(feedback)
      end
    end)
  else
    answer()
  end
end

vim.api.nvim_create_autocmd({ 'TabEnter', 'CmdwinLeave' }, {
  group = vim.api.nvim_create_augroup('agent-ls.approval', {}),
  callback = vim.schedule_wrap(function()
    if not panel.window_of(buf) then
      M.show()
    end
  end),
})

return M
