local M = {}

--- Reads a list that JSON may have left out, or sent as null.
---@generic T
---@param value T[]?
---@return T[]
function M.list(value)
  return type(value) == 'table' and value or {}
end

--- Splits text at its line ends; a final one starts no line.
---@param text string
---@return string[]
function M.lines(text)
  return vim.split(text:gsub('\r\n', '\n'):gsub('\n$', ''):gsub('%z', '\u{2400}'), '\n', { plain = true })
end

---@param text string
---@return string
function M.one_line(text)
  return vim.trim((text:gsub('[%c%s]+', ' ')))
end

---@param n integer
---@param noun string
function M.count(n, noun)
  return ('%d %s%s'):format(n, noun, n == 1 and '' or 's')
end

--- Shortens text to a number of screen cells, with a sign that it was cut.
---@param text string
---@param width integer
function M.cut(text, width)
  if vim.api.nvim_strwidth(text) <= width then
    return text
  end
  text = vim.fn.strcharpart(text, 0, math.max(0, width - 1), true)
  while text ~= '' and vim.api.nvim_strwidth(text) >= width do
    text = vim.fn.slice(text, 0, -1)
  end
  return text .. '…'
end

---@param n integer
function M.tokens(n)
  return n < 1000 and M.count(n, 'token') or ('%.1fk tokens'):format(n / 1000)
end

---@param cost number
function M.dollars(cost)
  return cost > 0 and cost < 0.0001 and 'under $0.0001' or (cost >= 1 and '$%.2f' or '$%.4f'):format(cost)
end

--- A file's path as the user would type it.
---@param uri string
function M.name(uri)
  return M.one_line(vim.fn.fnamemodify(vim.uri_to_fname(uri), ':~:.'))
end

--- Finds a file's buffer without creating one.
---@param uri string
---@return integer?
function M.loaded_buffer(uri)
  local path = vim.uri_to_fname(uri)
  local buf = vim.fn.bufexists(path) == 1 and vim.fn.bufadd(path)
  return buf and vim.api.nvim_buf_is_loaded(buf) and buf or nil
end

---@param buf integer
function M.is_file(buf)
  local name = vim.api.nvim_buf_is_loaded(buf) and vim.api.nvim_buf_get_name(buf) or ''
  return name ~= '' and vim.bo[buf].buftype == '' and not name:find('^%a[%w+.-]+://') and vim.fn.isdirectory(name) == 0
end

--- Runs a command that may read a file. A model may have written it, so its modelines are not run.
---@param command string
function M.without_modelines(command)
  local modelines = vim.o.modelines
  vim.o.modelines = 0
  local ok, err = pcall(vim.api.nvim_command, command)
  vim.o.modelines = modelines
  if not ok then
    error(err, 0)
  end
end

---@param message string
---@param level? integer
function M.notify(message, level)
  vim.notify('Agent: ' .. message, level or vim.log.levels.INFO)
end

---@param message string
function M.warn(message)
  M.notify(message, vim.log.levels.WARN)
end

--- Runs work that may await, and reports its failure.
---@param work async fun()
function M.async(work)
  coroutine.wrap(function()
    local ok, err = pcall(work)
    if not ok then
      M.warn(tostring(err))
    end
  end)()
end

--- Waits for the first call of a callback, and returns its arguments.
---@async
---@param start fun(done: function)
---@return any ...
function M.await(start)
  local thread, resumed = coroutine.running(), false
  start(vim.schedule_wrap(function(...)
    if not resumed then
      resumed = true
      assert(coroutine.resume(thread, ...))
    end
  end))
  return coroutine.yield()
end

--- Returns the user's choice, if any.
---@async
---@generic T
---@param items T[]?
---@param prompt string
---@param if_empty string
---@param format fun(item: T): string
---@return T?
function M.pick(items, prompt, if_empty, format)
  if not M.list(items)[1] then
    return M.notify(if_empty)
  end
  local options = { prompt = prompt, kind = 'agent-ls' }
  function options.format_item(item)
    return M.one_line(format(item))
  end
  return (
    M.await(function(done)
      -- Pickers run coroutines of their own, so they start outside ours.
      vim.schedule(function()
        vim.ui.select(M.list(items), options, done)
      end)
    end)
  )
end

--- Lets the editor run until a condition holds, or the time is up.
---@async
---@param timeout_ms integer
---@param condition fun(): any
function M.poll(timeout_ms, condition)
  local deadline = vim.uv.now() + timeout_ms
  while not condition() and vim.uv.now() < deadline do
    M.await(function(done)
      vim.defer_fn(done, 20)
    end)
  end
end

return M
