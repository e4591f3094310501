-- Sorts the lines of Markdown into prose and fenced code.
local M = {}

---@class agent-ls.Fence
---@field marker string
---@field language? string

--- The parser for what follows an opening fence, which may be a language's name or its file extension.
---@type table<string, string|false>
local languages = vim.defaulttable(function(name)
  local filetype = name:find('^[%w_+#-]+$') and (vim.filetype.match({ filename = 'code.' .. name }) or name:lower())
  return filetype and vim.treesitter.language.get_lang(filetype) or false
end)

---@param text string
---@param fence agent-ls.Fence? The one that is open before this line.
---@return agent-ls.Row, agent-ls.Fence? open_after
function M.row(text, fence)
  local marker, rest = text:match('^%s*(```+)([^`]*)$')
  if not marker then
    marker, rest = text:match('^%s*(~~~+)(.*)$')
  end
  if marker and not fence then
    return { text = text, group = 'AgentLsMuted' }, {
      marker = marker,
      language = languages[rest:match('%S+') or ''] or nil,
    }
  elseif not fence then
    return { text = text, language = 'markdown' }
  elseif marker and vim.startswith(marker, fence.marker) and not rest:find('%S') then
    return { text = text, group = 'AgentLsMuted' }
  end
  return { text = text, language = fence.language }, fence
end

--- The last line may be unfinished, so the fence that is returned is the one open before it.
---@param text string
---@param fence agent-ls.Fence?
---@return agent-ls.Row[], agent-ls.Fence?
function M.rows(text, fence)
  local rows, before_last = {}, nil
  for line in vim.gsplit(text:gsub('\r\n', '\n'):gsub('%z', '\u{2400}'), '\n', { plain = true }) do
    before_last = fence
    rows[#rows + 1], fence = M.row(line, fence)
  end
  return rows, before_last
end

return M
