-- Lines up the columns of Markdown tables, which models write ragged.
local M = {}

---@param row agent-ls.Row?
---@return string[]?
local function cells_of(row)
  local inner = row and row.filetype == 'markdown' and not row.is_code and row.text:match('^|(.*)|%s*$')
  return inner and not inner:find('\\|', 1, true) and vim.tbl_map(vim.trim, vim.split(inner, '|', { plain = true }))
    or nil
end

--- The width on screen, where the marks of bold text and of code are hidden.
---@param cell string
local function width_of(cell)
  return vim.api.nvim_strwidth((cell:gsub('`(.-)`', '%1'):gsub('%*%*(.-)%*%*', '%1')))
end

---@param lines string[][] The cells of each line, of which the second is the rule.
---@param max_width integer
---@return string[]? texts Nothing where they would wrap.
local function align(lines, max_width)
  local widths = {}
  for number, cells in ipairs(lines) do
    for column, cell in ipairs(cells) do
      widths[column] = math.max(widths[column] or 1, number == 2 and 1 or width_of(cell))
    end
  end
  local texts = {}
  for number, cells in ipairs(lines) do
    local padded = {}
    for column, width in ipairs(widths) do
      local cell = cells[column] or ''
      padded[column] = number == 2 and ('-'):rep(width) or cell .. (' '):rep(width - width_of(cell))
    end
    texts[number] = '| ' .. table.concat(padded, ' | ') .. ' |'
    -- Hidden marks count where Neovim wraps a line.
    if vim.api.nvim_strwidth(texts[number]) > max_width then
      return nil
    end
  end
  return texts
end

--- Draws a line's bars, or all of the rule, with box characters.
---@param text string
---@param is_rule boolean
---@return agent-ls.Row
local function boxed(text, is_rule)
  local spans = {}
  for at, char in text:gmatch(is_rule and '()(.)' or '()(|)') do
    local joint = at == 1 and '├' or at == #text and '┤' or '┼'
    table.insert(spans, { at - 1, at, 'AgentLsBorder', not is_rule and '│' or char == '|' and joint or '─' })
  end
  return { text = text, filetype = 'markdown', spans = spans }
end

--- Replaces the rows of each table that fits.
---@param rows agent-ls.Row[]
---@param max_width integer
---@return boolean changed
function M.align(rows, max_width)
  local first, changed = 1, false
  while rows[first] do
    local lines = {}
    while cells_of(rows[first + #lines]) do
      table.insert(lines, cells_of(rows[first + #lines]))
    end
    local has_rule = lines[2] and rows[first + 1].text:find('^[|:%s-]+$')
    for i, text in ipairs(has_rule and align(lines, max_width) or {}) do
      rows[first + i - 1], changed = boxed(text, i == 2), true
    end
    first = first + math.max(1, #lines)
  end
  return changed
end

return M
