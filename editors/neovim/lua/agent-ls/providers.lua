-- Setting up a provider. The server lists them, and checks a key before it is saved.
local conversation = require('agent-ls.chat.conversation')
local saved = require('agent-ls.saved')
local server = require('agent-ls.server')
local util = require('agent-ls.util')

local M = {}

--- Asks for an address and a key, and has them checked.
---@async
---@param provider table A row of agent/listProviders.
---@param only_key? boolean
---@return table? entry, table? checked
local function enter(provider, only_key)
  local url, key
  if not only_key and provider.url ~= 'none' then
    url = util.await(function(done)
      vim.ui.input({ prompt = provider.label .. ', address: ', default = provider.defaultUrl }, done)
    end)
    if not url or url == '' and provider.url == 'required' then
      return
    end
  end
  if only_key or provider.key ~= 'none' then
    local is_needed = only_key or provider.key == 'required' and not provider.setUp
    local typed, text = pcall(vim.fn.inputsecret, provider.label .. (is_needed and ', key: ' or ', key if any: '))
    key = typed and vim.trim(text)
    if not key or key == '' and is_needed then
      return
    end
  end
  local entry = { base_url = url ~= '' and url or nil, api_key = key ~= '' and key or nil }
  local checked =
    server.request('agent/checkProvider', { name = provider.name, baseUrl = entry.base_url, apiKey = entry.api_key })
  -- Some servers answer a chat, and list no models.
  local choices = { 'Cancel', 'Save it anyway' }
  if checked.ok or checked.reason ~= 'auth' and util.pick(choices, checked.message, '', tostring) == choices[2] then
    return entry, checked
  end
  util.warn(checked.message .. '\nNothing was saved.')
end

---@async
---@param settings table
local function save(settings)
  saved.write(vim.tbl_deep_extend('force', saved.read(), settings))
  local all = saved.over(require('agent-ls.config').settings)
  server.connect():notify('workspace/didChangeConfiguration', { settings = { ['agent-ls'] = all } })
  util.notify('Saved in ' .. vim.fn.fnamemodify(saved.path(), ':~'))
end

---@async
---@return table[]
local function list()
  return util.list(server.request('agent/listProviders').providers)
end

---@async
function M.setup()
  local provider = util.pick(list(), 'Provider', '', function(item)
    return item.label .. (item.setUp and ' (set up)' or '') .. (item.description and ': ' .. item.description or '')
  end)
  if not provider then
    return
  end
  local entry, checked = enter(provider)
  if not (entry and checked) then
    return
  end
  local had_model = server.request('agent/status').model ~= ''
  local model = checked.defaultModel
    or util.pick(checked.models, 'Model', 'Name a model with :Agent model ' .. provider.name .. '/NAME.', tostring)
  save({ model = not had_model and model or nil, providers = next(entry) and { [provider.name] = entry } or nil })
  conversation.current.model = model or conversation.current.model
  require('agent-ls.chat.switch').greet()
end

--- Replaces the key of the conversation's provider, and goes on with the turn that it failed.
---@async
function M.replace_key()
  local c = conversation.current
  local model = c.model or server.request('agent/status').model
  local name = c.ending and c.ending.provider or model:match('^[^/]+')
  local provider = vim.iter(list()):find(function(item)
    return item.name == name
  end)
  if not provider then
    return M.setup()
  end
  local entry = enter(provider, true)
  if entry then
    save({ providers = { [name] = entry } })
    if c.ending and c.ending.canResume and not c.turn then
      conversation.start(c, { resume = true })
    end
  end
end

return M
