local conversation = require('agent-ls.chat.conversation')
local server = require('agent-ls.server')
local status = require('agent-ls.status')
local util = require('agent-ls.util')

local M = {}

local MODES = {
  agent = 'asks before it edits or runs',
  autoEdit = 'edits unasked, asks before commands',
  auto = 'edits and runs in the sandbox unasked',
  plan = 'only looks',
}

--- Returns the user's choice, if any.
---@async
---@generic T
---@param items T[]?
---@param prompt string
---@param if_empty string
---@param format fun(item: T): string
---@return T?
local function pick(items, prompt, if_empty, format)
  if not util.list(items)[1] then
    return util.notify(if_empty)
  end
  return (
    util.await(function(done)
      -- Pickers run coroutines of their own, so they start outside ours.
      vim.schedule(function()
        vim.ui.select(util.list(items), {
          prompt = prompt,
          kind = 'agent-ls',
          format_item = function(item)
            return util.one_line(format(item))
          end,
        }, done)
      end)
    end)
  )
end

---@async
---@param id string Empty to ask.
function M.model(id)
  if id == '' then
    local result = server.request('agent/listModels')
    local problems = table.concat(util.list(result.problems), '\n')
    if problems ~= '' then
      util.warn(problems)
    end
    local model = pick(result.models, 'Model', 'No model is set up. See :help agent-ls-models.', function(model)
      return model.id .. (model.default and ' (default)' or '')
    end)
    conversation.model = model and model.id or conversation.model
  else
    conversation.model = id
  end
  status.redraw()
end

---@async
---@param mode string Empty to ask.
function M.mode(mode)
  local chosen = mode ~= '' and mode
    or pick({ 'agent', 'autoEdit', 'auto', 'plan' }, 'Mode', '', function(name)
      return name .. ': ' .. MODES[name]
    end)
  if chosen then
    conversation.set_mode(chosen)
  end
end

---@async
---@param prompt string
---@return string? id
local function pick_conversation(prompt)
  local listed = server.request('agent/listConversations').conversations
  local chosen = pick(listed, prompt, 'This workspace has no conversations yet.', function(item)
    return ('%s (%s)'):format(item.title, item.updatedAt:sub(1, 10))
  end)
  return chosen and chosen.conversationId
end

---@async
function M.history()
  local id = pick_conversation('Conversation')
  if id then
    if id ~= conversation.id then
      conversation.load(id)
    end
    require('agent-ls.chat.window').open()
  end
end

---@async
function M.delete()
  local id = pick_conversation('Delete a conversation')
  if id then
    server.request('agent/deleteConversation', { conversationId = id })
    if id == conversation.id then
      conversation.new()
    end
  end
end

---@async
function M.revoke()
  local listed = server.request('agent/listApprovals').approvals
  local chosen = pick(listed, 'Revoke', 'Nothing is always allowed in this workspace.', function(item)
    return item.detail
  end)
  if chosen then
    server.request('agent/revokeApproval', { id = chosen.id })
    util.notify('Revoked.')
  end
end

--- Lists what can be done with a background job.
---@param job table One of the result of agent/listShellJobs.
---@return { title: string, run: async fun() }[]
local function job_actions(job)
  local actions = {}
  local function add(title, run)
    table.insert(actions, { title = title, run = run })
  end
  for _, port in ipairs(util.list(job.ports)) do
    add(('Open port %d in the browser'):format(port), function()
      local url = server.request('agent/openShellJob', { id = job.id, port = port }).url
      -- Over SSH there may be no browser to start.
      util.notify(('%s is at %s'):format(job.id, url))
      vim.ui.open(url)
    end)
  end
  if job.outputUri then
    add('Show its output', function()
      vim.cmd.sview({ vim.fn.fnameescape(vim.uri_to_fname(job.outputUri)), mods = { split = 'botright' } })
      vim.cmd('$')
    end)
  end
  if job.running then
    add('Stop it', function()
      server.request('agent/stopShellJob', { id = job.id })
      util.notify(('Stopped %s.'):format(job.id))
    end)
  end
  return actions
end

---@async
function M.jobs()
  local newest_first = vim.iter(util.list(server.request('agent/listShellJobs').jobs)):rev():totable()
  local job = pick(newest_first, 'Background job', 'No command runs in the background.', function(item)
    return ('%s (%s): %s'):format(item.id, item.running and 'running' or 'ended', item.command)
  end)
  local action = job
    and pick(job_actions(job), job.id, 'That job has ended.', function(item)
      return item.title
    end)
  if action then
    action.run()
  end
end

return M
