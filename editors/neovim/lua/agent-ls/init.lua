local M = {}

--- Changes the defaults. The plugin works without it.
---@param options? agent-ls.Options
function M.setup(options)
  local config = require('agent-ls.config')
  local types = { cmd = 'table', settings = 'table', autostart = 'boolean', side = 'string', width = 'number' }
  types.completion = 'table'
  for key, value in pairs(options or {}) do
    if not types[key] then
      error(('agent-ls: setup() has no option %q; see :help agent-ls-setup'):format(key), 2)
    end
    vim.validate(key, value, types[key])
    if key == 'side' and value ~= 'left' and value ~= 'right' then
      error("agent-ls: side is 'left' or 'right'", 2)
    end
    config[key] = value
  end
end

--- What the agent is doing or waiting for, or '' when there is nothing to say.
---@return string
function M.statusline()
  local status = package.loaded['agent-ls.status']
  return status and status.line() or ''
end

--- Whether there is a suggestion to accept at the cursor.
---@return boolean
function M.has_suggestion()
  return require('agent-ls.suggestions').remaining() ~= ''
end

return M
