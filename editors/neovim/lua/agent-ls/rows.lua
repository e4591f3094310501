-- Lines of text with their style, as the chat and the questions show them.
local util = require('agent-ls.util')

local M = {}

---@class agent-ls.Row
---@field text string
---@field group? string The highlight of the whole line.
---@field spans? [integer, integer, string][] Byte ranges with their highlights.
---@field language? string What to parse it as, along with its neighbours.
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

--- Shows diffs, with each file's name in place of its two header lines.
---@param changes agent-ls.Change[]?
---@param indent string
---@return agent-ls.Row[] rows, integer added, integer removed
function M.diff(changes, indent)
  local rows, counts = {}, { ['+'] = 0, ['-'] = 0 }
  local groups = { ['+'] = 'AgentLsAdded', ['-'] = 'AgentLsRemoved', ['@'] = 'AgentLsMuted', ['\\'] = 'AgentLsMuted' }
  for _, change in ipairs(util.list(changes)) do
    local path, line = vim.uri_to_fname(change.uri), nil
    local title = M.join({ { indent .. change.kind .. ' ', 'AgentLsMuted' }, { util.name(change.uri), 'Directory' } })
    title.path = path
    table.insert(rows, title)
    local diff = change.diff:gsub('^%-%-%- [^\n]*\n%+%+%+ [^\n]*\n', '')
    for _, text in ipairs(diff ~= '' and util.lines(diff) or {}) do
      local sign = text:sub(1, 1)
      line = tonumber(text:match('^@@ %S+ %+(%d+)')) or line
      -- After the sign, a tab would indent by less than its neighbours' spaces.
      text = sign .. text:sub(2):gsub('^\t+', function(tabs)
        return ('    '):rep(#tabs)
      end)
      table.insert(rows, { text = indent .. text, group = groups[sign], path = path, line = line })
      line = line and line + ((sign == '+' or sign == ' ') and 1 or 0)
      counts[sign] = (counts[sign] or 0) + 1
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
