-- Commands that run in the background: their count and ports in the chat's bar, their output, and Stop.
local server = require('agent-ls.server')
local util = require('agent-ls.util')

local M = {}

-- A job opens its ports and ends without a word from the server.
local POLL_MS = 1000

--- The result of agent/listShellJobs.
---@type { id: string, command: string, running: boolean, exitCode?: integer, ports: integer[], outputUri?: string }[]
local jobs = {}
local timer = assert(vim.uv.new_timer())

---@param job table
local function ports(job)
  return table.concat(vim.tbl_map(function(port)
    return ' :' .. port
  end, util.list(job.ports)))
end

---@return string?
function M.summary()
  local running = vim.tbl_filter(function(job)
    return job.running
  end, jobs)
  return running[1] and util.count(#running, 'job') .. table.concat(vim.tbl_map(ports, running))
end

--- Shows a job's latest output. A window follows it for as long as its cursor is on the last line.
---@param job table
local function follow_output(job)
  local buf = job.outputUri and util.loaded_buffer(job.outputUri)
  local win = buf and require('agent-ls.panel').window_of(buf)
  if buf and win then
    local follows = vim.api.nvim_win_get_cursor(win)[1] == vim.api.nvim_buf_line_count(buf)
    require('agent-ls.buffers').reload(buf)
    if follows then
      vim.api.nvim_win_set_cursor(win, { vim.api.nvim_buf_line_count(buf), 0 })
    end
  end
end

---@async
local function read()
  -- Asking must not bring back a server that has stopped.
  jobs = server.is_running() and util.list(server.request('agent/listShellJobs').jobs) or {}
  vim.tbl_map(follow_output, jobs)
  require('agent-ls.status').redraw()
  if M.summary() then
    timer:start(POLL_MS, 0, vim.schedule_wrap(M.refresh))
  end
end

function M.refresh()
  util.async(read)
end

---@param job table
---@return { title: string, run: async fun() }[]
local function actions_of(job)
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
      util.without_modelines('botright 12sview ' .. vim.fn.fnameescape(vim.uri_to_fname(job.outputUri)))
      vim.wo[0][0].winbar = require('agent-ls.status').item('Title', (' %s: %s'):format(job.id, job.command))
      vim.cmd('$')
    end)
  end
  if job.running then
    add('Stop it', function()
      server.request('agent/stopShellJob', { id = job.id })
      util.notify(('Stopped %s.'):format(job.id))
      read()
    end)
  end
  return actions
end

---@async
function M.pick()
  read()
  local newest_first = vim.iter(jobs):rev():totable()
  local job = util.pick(newest_first, 'Background job', 'No command runs in the background.', function(item)
    local ending = item.exitCode == -1 and 'stopped' or 'exit ' .. tostring(item.exitCode)
    return ('%s (%s): %s'):format(item.id, item.running and 'running' .. ports(item) or ending, item.command)
  end)
  local action = job
    and util.pick(actions_of(job), job.id, 'That job has ended.', function(item)
      return item.title
    end)
  if action then
    action.run()
  end
end

return M
