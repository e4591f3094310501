-- Highlights rows as they are drawn. Neovim's Tree-sitter highlighter parses a whole buffer after
-- each change, at a cost that grows with the conversation; this parses only the chunks in view.
local M = {}

local CHUNK_ROWS = 24
local MAX_CACHED_ROWS = 600
-- A frame that has parsed for this long leaves the rest to the next.
local FRAME_BUDGET_NS = 4e6
local MAX_CHUNK_BYTES = 16 * 1024
-- Markdown's parser crashes Neovim at some 250 nested quotes or lists. A tab can continue two lists.
local MAX_NESTING_BYTES = 100

local namespace = vim.api.nvim_create_namespace('agent-ls.painter')
---@type table<integer, agent-ls.Row[]>
local rows_of = {}
--- What parsing found in a row. A changed line is a new row, so it is parsed again.
---@type table<agent-ls.Row, table[]>
local captures = {}
local cached_rows = 0

--- Whether a text is small and shallow enough to give to Tree-sitter.
---@param source string
function M.can_parse(source)
  if #source > MAX_CHUNK_BYTES then
    return false
  end
  for markers in source:gmatch('[ \t>*+%d.)-]+') do
    if #markers > MAX_NESTING_BYTES then
      return false
    end
  end
  return true
end

---@param run agent-ls.Row[]
---@return string[]
local function code_of(run)
  return vim.tbl_map(function(row)
    return row.text:sub((row.offset or 0) + 1)
  end, run)
end

---@param run agent-ls.Row[] Neighbours in one language.
local function parse(run)
  local source = table.concat(code_of(run), '\n') .. '\n'
  if not M.can_parse(source) then
    return
  end
  local parser = vim.treesitter.get_string_parser(source, assert(vim.treesitter.language.get_lang(run[1].filetype)))
  parser:parse(true)
  parser:for_each_tree(function(tree, subparser)
    local query = vim.treesitter.query.get(subparser:lang(), 'highlights')
    if not query then
      return
    end
    for id, node, metadata in query:iter_captures(tree:root(), source) do
      local name, first, from, last, to = query.captures[id], node:range()
      -- Code is set apart before parsing, so a "raw block" is a nested list cut off from its start.
      if not name:find('^_') and not name:find('spell$') and name ~= 'markup.raw.block' then
        local group, conceal =
          ('@%s.%s'):format(name, subparser:lang()), (metadata[id] or {}).conceal or metadata.conceal
        -- Hiding more would turn a[i][j] into ai, and __init__ into init.
        local is_prose = not (run[1].is_code or run[1].offset)
        conceal = is_prose and conceal and run[first + 1].text:sub(from + 1, to):find('^[*`]+$') and conceal or nil
        -- Many themes dim `code` like a comment.
        group = name == 'markup.raw' and 'AgentLsKey' or group
        for i = first, math.min(last, #run - 1) do
          local row = run[i + 1]
          table.insert(captures[row], { i == first and from or 0, i == last and to or #row.text, group, conceal })
        end
      end
    end
  end)
end

---@param run agent-ls.Row[]
---@param first integer The first row that is new.
local function parse_by_syntax(run, first)
  local code = code_of(run)
  if M.can_parse(table.concat(code, '\n')) then
    for i, spans in pairs(require('agent-ls.syntax').spans(code, run[1].filetype, first)) do
      captures[run[i]] = spans
    end
  end
end

---@param rows agent-ls.Row[]
---@param index integer
---@param by_syntax? boolean
local function parse_around(rows, index, by_syntax)
  local filetype, first, last = rows[index].filetype, index, index
  while first % CHUNK_ROWS ~= 1 and rows[first - 1].filetype == filetype do
    first = first - 1
  end
  while last % CHUNK_ROWS ~= 0 and rows[last + 1] and rows[last + 1].filetype == filetype do
    last = last + 1
  end
  local run = vim.list_slice(rows, first, last)
  cached_rows = cached_rows + #run
  if cached_rows > MAX_CACHED_ROWS then
    captures, cached_rows = {}, #run
  end
  local first_new = by_syntax and index - first + 1 or 1
  for i = first_new, #run do
    captures[run[i]] = {}
  end
  -- A broken query or syntax file leaves plain text.
  pcall(by_syntax and parse_by_syntax or parse, run, first_new)
  -- Lua does not see the size of trees, so it would let thousands pile up and then free them in one pause.
  collectgarbage('step')
end

---@param buf integer
---@param line integer
---@param span table
---@param offset integer
local function paint(buf, line, span, offset)
  local mark = { end_col = offset + span[2], hl_group = span[3], conceal = span[4], ephemeral = true, strict = false }
  vim.api.nvim_buf_set_extmark(buf, namespace, line, offset + span[1], mark)
end

local deadline, is_behind = 0, false

---@param buf integer
---@param work? fun() What cannot be done while the screen is drawn.
local function catch_up(buf, work)
  is_behind = true
  vim.defer_fn(function()
    is_behind = false
    if work then
      work()
    end
    if vim.api.nvim_buf_is_valid(buf) then
      vim.api.nvim__redraw({ buf = buf, valid = false, flush = false })
    end
  end, 1)
end

--- What highlights each filetype.
---@type table<string, 'loading'|'parser'|'syntax'|'nothing'>
local engines = {}

--- Compiling a query takes most of a frame, so each gets a turn of the main loop to itself.
---@param filetype string
local function engine_of(filetype)
  if not engines[filetype] then
    engines[filetype] = 'loading'
    local language = vim.treesitter.language.get_lang(filetype)
    vim.defer_fn(function()
      local ok, query = pcall(vim.treesitter.query.get, language, 'highlights')
      vim.defer_fn(function()
        pcall(vim.treesitter.query.get, language, 'injections')
        local other = require('agent-ls.syntax').knows(filetype) and 'syntax' or 'nothing'
        engines[filetype] = ok and query and 'parser' or other
      end, 2)
    end, 2)
  end
  return engines[filetype]
end

---@param buf integer
---@param index integer
local function prepare(buf, index)
  local rows = rows_of[buf]
  local row, engine = rows[index], engine_of(rows[index].filetype)
  if engine == 'parser' and vim.uv.hrtime() < deadline then
    parse_around(rows, index)
  elseif engine ~= 'nothing' and not is_behind then
    catch_up(buf, function()
      if engine == 'syntax' and rows[index] == row then
        parse_around(rows, index, true)
      end
    end)
  end
end

vim.api.nvim_set_decoration_provider(namespace, {
  on_win = function(_, _, buf)
    deadline = vim.uv.hrtime() + FRAME_BUDGET_NS
    return rows_of[buf] ~= nil
  end,
  on_line = function(_, _, buf, line)
    local row = rows_of[buf][line + 1] or {}
    if row.background then
      local mark = { end_row = line + 1, hl_group = row.background, hl_eol = true, priority = 1 }
      mark.ephemeral, mark.strict = true, false
      vim.api.nvim_buf_set_extmark(buf, namespace, line, 0, mark)
    end
    if row.group then
      paint(buf, line, { 0, #row.text, row.group }, 0)
    elseif row.filetype and not captures[row] then
      prepare(buf, line + 1)
    end
    for _, span in ipairs(captures[row] or {}) do
      paint(buf, line, span, row.offset or 0)
    end
    for _, span in ipairs(row.spans or {}) do
      paint(buf, line, span, 0)
    end
  end,
})

---@param buf integer
---@param rows agent-ls.Row[] One for each line; the caller keeps them in step.
function M.attach(buf, rows)
  rows_of[buf] = rows
end

--- Loads Markdown's parsers and queries ahead of the first answer, which would otherwise stutter.
function M.warm_up()
  vim.defer_fn(function()
    parse_around({ { text = '*a*', filetype = 'markdown' } }, 1)
    engines.markdown = 'parser'
    vim.filetype.match({ filename = 'code.lua' })
  end, 1)
end

return M
