-- Sorts the lines of Markdown into prose and fenced code.
local M = {}

---@class agent-ls.Fence
---@field marker string
---@field filetype? string

--- The filetype for what follows an opening fence, which may be a language's name or its file extension.
---@type table<string, string|false>
local filetypes = vim.defaulttable(function(name)
  return name:find('^[%w_+#-]+$') and (vim.filetype.match({ filename = 'code.' .. name }) or name:lower()) or false
end)

--- A fence is the edge of its block's background. Only the language's name shows.
---@param text string
---@return agent-ls.Row
local function edge(text)
  local spans = { { 0, #(text:match('^%s*[`~]+text$') or text:match('^%s*[`~]+')), 'AgentLsMuted', '' } }
  return { text = text, group = 'AgentLsMuted', background = 'AgentLsCode', spans = spans }
end

--- A heading loses its number signs, and a list gets bullets. The text itself stays Markdown, for a yank.
---@param text string
---@return agent-ls.Row
local function prose(text)
  local signs, indent = text:match('^##?#?#?#?#? +'), text:match('^(%s*)[-*+] +[^-*%s]')
  local span = signs and { 0, #signs, 'AgentLsUser', '' } or indent and { #indent, #indent + 1, 'AgentLsKey', '•' }
  return { text = text, filetype = 'markdown', spans = span and { span } }
end

---@param text string
---@param fence agent-ls.Fence? The one that is open before this line.
---@return agent-ls.Row, agent-ls.Fence? open_after
function M.row(text, fence)
  local marker, rest = text:match('^%s*(```+)([^`]*)$')
  if not marker then
    marker, rest = text:match('^%s*(~~~+)(.*)$')
  end
  if marker and not fence then
    return edge(text), { marker = marker, filetype = filetypes[rest:match('%S+') or ''] or nil }
  elseif not fence then
    return prose(text)
  elseif marker and vim.startswith(marker, fence.marker) and not rest:find('%S') then
    return edge(text)
  end
  return { text = text, filetype = fence.filetype, background = 'AgentLsCode', is_code = true }, fence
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
