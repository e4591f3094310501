-- Lines of text with their style, as the chat and the questions show them.
local util = require('agent-ls.util')

local M = {}

---@class agent-ls.Row
---@field text string
---@field group? string The highlight of the whole line.
---@field spans? [integer, integer, string, string?][] Byte ranges with their highlights, and what conceals them.
---@field background? string It fills the window's width.
---@field filetype? string What to parse it as, along with its neighbours.
---@field offset? integer How many bytes come before what is parsed.
---@field is_code? boolean It is within a fence.
---@field parts? [string, string?][] Those of a fold's first row. The second may be cut to fit.
---@field start? agent-ls.Event The turn that begins here.
---@field subcommand? string What <CR> runs.
---@field path? string Where it leads, if it holds no path itself.
---@field line? integer

---@param text string
---@param group? string
---@param indent? string
---@return agent-ls.Row[]
function M.plain(text, group, indent)
  return vim.tbl_map(function(line)
    return { text = (indent or '') .. line, group = group }
  end, util.lines(text))
end

--- Joins texts, each with its highlight, into one row.
---@param parts [string, string?][]
---@return agent-ls.Row
function M.join(parts)
  local row = { text = '', spans = {} }
  for _, part in ipairs(parts) do
    if part[2] then
      table.insert(row.spans, { #row.text, #row.text + #part[1], part[2] })
    end
    row.text = row.text .. part[1]
  end
  return row
end

local SIGNS = {
  ['+'] = { 'AgentLsAdded', 'AgentLsAddedLine' },
  ['-'] = { 'AgentLsRemoved', 'AgentLsRemovedLine' },
  [' '] = { 'AgentLsMuted', 'AgentLsCode' },
}

--- Shows diffs as code, with a file's name in place of its header, and a line's number in place of a hunk's.
---@param changes agent-ls.Change[]?
---@param indent string
---@return agent-ls.Row[] rows, integer added, integer removed
function M.diff(changes, indent)
  local rows, counts = {}, { ['+'] = 0, ['-'] = 0, [' '] = 0 }
  for _, change in ipairs(util.list(changes)) do
    local path, line = vim.uri_to_fname(change.uri), nil
    local filetype = vim.filetype.match({ filename = path })
    local diff = change.diff:gsub('^%-%-%- [^\n]*\n%+%+%+ [^\n]*\n', '')
    local function title(verb)
      local place = util.name(change.uri) .. (line and line > 1 and ':' .. line or '')
      local row = M.join({ { indent .. verb .. ' ', 'AgentLsMuted' }, { place, 'Directory' } })
      row.path, row.line, row.background = path, line, 'AgentLsCode'
      table.insert(rows, row)
    end
    line = tonumber(diff:match('^@@ %S+ %+(%d+)'))
    title(change.kind)
    for i, text in ipairs(diff ~= '' and util.lines(diff) or {}) do
      local sign = text:sub(1, 1)
      if SIGNS[sign] then
        -- After the sign, a tab would indent by less than its neighbours' spaces.
        local code = text:sub(2):gsub('^\t+', function(tabs)
          return ('    '):rep(#tabs)
        end)
        local row = M.join({ { indent .. sign, SIGNS[sign][1] }, { code } })
        row.background, row.filetype, row.offset = SIGNS[sign][2], filetype, #indent + 1
        row.path, row.line = path, line
        table.insert(rows, row)
        line, counts[sign] = line and line + (sign == '-' and 0 or 1), counts[sign] + 1
      elseif sign ~= '@' then
        table.insert(rows, { text = indent .. text, group = 'AgentLsMuted', background = 'AgentLsCode' })
      elseif i > 1 then
        line = tonumber(text:match('^@@ %S+ %+(%d+)'))
        title('…')
      end
    end
  end
  return rows, counts['+'], counts['-']
end

---@param rows agent-ls.Row[]
---@return string[]
function M.texts(rows)
  local texts = {}
  for i, row in ipairs(rows) do
    texts[i] = row.text
  end
  return texts
end

return M
