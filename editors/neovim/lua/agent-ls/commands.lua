-- :Agent and its subcommands.
local util = require('agent-ls.util')

local M = {}

---@class agent-ls.Subcommand
---@field run async fun(argument: string, lines: agent-ls.Lines?)
---@field words? string[] What its argument may be.
---@field pattern? string Or else what it must match.
---@field ranged? boolean

---@param name string
local function use(name)
  return require('agent-ls.' .. name)
end

--- A subcommand that calls one function with fixed arguments.
---@return agent-ls.Subcommand
local function calls(module, name, argument)
  return {
    run = function()
      use(module)[name](argument)
    end,
  }
end

--- A subcommand that passes its argument on.
---@param accepted { words?: string[], pattern?: string }
---@return agent-ls.Subcommand
local function passes(module, name, accepted)
  return vim.tbl_extend('error', accepted, {
    run = function(argument)
      use(module)[name](argument)
    end,
  })
end

--- A subcommand that acts on the conversation, and opens the chat to show it.
---@return agent-ls.Subcommand
local function in_chat(name)
  return {
    run = function()
      use('chat.window').open()
      use('chat.actions')[name]()
    end,
  }
end

---@param verb 'keep'|'revert'
---@return agent-ls.Subcommand
local function settles(verb)
  return {
    words = { 'hunk', 'file', 'turn', 'all', verb == 'revert' and 'anyway' or nil },
    ranged = true,
    run = function(scope, lines)
      if scope == 'anyway' then
        return use('review.undo').anyway()
      end
      use('review').settle(verb, scope, lines)
    end,
  }
end

---@param what string
---@param lines agent-ls.Lines?
local function attach(what, lines)
  local context, editing = use('context'), use('chat.conversation').current.editing
  if what == 'none' then
    if editing then
      editing.attachments = nil
    end
    return context.take()
  end
  local item = (what == 'diagnostics' and context.diagnostics or context.text)(context.buffer(), lines)
  if not item then
    return util.notify('There are no diagnostics here.')
  end
  context.add({ item }, context.buffer())
  use('chat.window').focus()
end

---@param message string
---@param lines agent-ls.Lines?
local function ask(message, lines)
  if lines then
    local buf = vim.api.nvim_get_current_buf()
    use('context').add({ use('context').text(buf, lines) }, buf)
  end
  if message == '' then
    return use('chat.window').focus()
  end
  use('chat.window').open()
  use('chat.conversation').send(message)
end

---@param instruction string
---@param lines agent-ls.Lines?
local function edit(instruction, lines)
  use('inline').edit(lines or { 1, vim.api.nvim_buf_line_count(0) }, instruction)
end

---@async
local function restart()
  use('server').restart()
  use('chat.switch').greet()
  util.notify('The server is running.')
end

---@type table<string, agent-ls.Subcommand>
local subcommands = {
  ask = { run = ask, pattern = '', ranged = true },
  edit = { run = edit, pattern = '', ranged = true },
  attach = { run = attach, words = { 'buffer', 'diagnostics', 'none' }, ranged = true },
  toggle = calls('chat.window', 'toggle'),
  new = {
    run = function()
      use('chat.switch').new()
      use('chat.window').focus()
    end,
  },
  detach = calls('context', 'detach'),
  keys = calls('chat.keys', 'list'),
  retry = in_chat('retry'),
  continue = in_chat('continue'),
  goahead = in_chat('go_ahead'),
  resend = calls('chat.earlier', 'edit'),
  rewind = calls('chat.earlier', 'rewind'),
  compact = calls('chat.actions', 'compact'),
  stop = calls('turn', 'stop'),
  setup = calls('providers', 'setup'),
  key = calls('providers', 'replace_key'),
  model = passes('pickers', 'model', { pattern = '^%S+/%S+$' }),
  effort = passes('pickers', 'effort', { pattern = '^%l+$' }),
  mode = passes('pickers', 'mode', { words = { 'agent', 'autoEdit', 'auto', 'plan' } }),
  completion = passes('suggestions', 'toggle', { words = { 'buffer', 'language' } }),
  history = calls('pickers', 'history'),
  forget = calls('pickers', 'delete'),
  jobs = calls('jobs', 'pick'),
  revoke = calls('pickers', 'revoke'),
  question = {
    run = function()
      if not use('approval').focus() then
        util.notify('No question is waiting.')
      end
    end,
  },
  allow = calls('approval', 'decide', 'allow'),
  deny = calls('approval', 'decide', 'deny'),
  review = calls('review', 'open'),
  diff = calls('review.diff', 'open'),
  next = calls('review', 'go', 1),
  prev = calls('review', 'go', -1),
  keep = settles('keep'),
  revert = settles('revert'),
  undo = {
    words = { 'preview' },
    run = function(how)
      use('review.undo')[how == 'preview' and 'preview_turn' or 'latest']('undo')
    end,
  },
  redo = calls('review.undo', 'latest', 'redo'),
  restart = { run = restart },
  build = {
    run = function()
      use('binary').build()
      restart()
    end,
  },
}

--- A subcommand's name counts only where the rest fits it, so "keep the comments short" is an instruction.
---@param command vim.api.keyset.create_user_command.command_args
function M.run(command)
  local text = vim.trim(command.args)
  local name, rest = text:match('^(%S*)%s*(.*)$')
  local lines = command.range > 0 and { command.line1, command.line2 } or nil
  local sub = subcommands[name]
  local fits = sub
    and (rest == '' or vim.list_contains(sub.words or {}, rest) or sub.pattern and rest:find(sub.pattern))
  util.async(function()
    if fits and (sub.ranged or not lines or rest == '') then
      sub.run(rest, lines)
    elseif lines then
      edit(text, lines)
    elseif name ~= '' and (rest == '' or sub and not rest:find('%s')) then
      -- More likely a typo than a message, and a message costs money.
      util.warn(('%q is no subcommand. To send it, use :Agent ask.'):format(text))
    else
      ask(text)
    end
  end)
end

---@param lead string
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(lead, line)
  local before = vim.trim(line:sub(1, #line - #lead):match('Ag%a*(.*)$') or '')
  local words = before == '' and vim.tbl_keys(subcommands) or subcommands[before] and subcommands[before].words or {}
  local matches = vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
  table.sort(matches)
  return matches
end

return M
