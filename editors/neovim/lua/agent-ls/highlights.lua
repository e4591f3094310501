local LINKS = {
  AgentLsUser = 'Title',
  AgentLsAgent = 'Function',
  AgentLsMuted = 'Comment',
  AgentLsFolded = 'Normal',
  AgentLsBorder = 'NonText',
  AgentLsKey = 'Special',
  AgentLsChip = 'Visual',
  AgentLsOk = 'DiagnosticOk',
  AgentLsWorking = 'DiagnosticInfo',
  AgentLsWarning = 'DiagnosticWarn',
  AgentLsError = 'DiagnosticError',
  AgentLsAdded = 'Added',
  AgentLsRemoved = 'Removed',
  AgentLsMessage = 'AgentLsTintBlue',
  AgentLsCode = 'AgentLsTintGrey',
  AgentLsAddedLine = 'AgentLsTintGreen',
  AgentLsRemovedLine = 'AgentLsTintRed',
  AgentLsConflictLine = 'DiffChange',
}

--- Backgrounds that leave the text its own colours, which DiffAdd and DiffDelete often do not. Each is a colour,
--- its share in the mix with the theme's background, and what stands for it among 256 colours, dark and light.
local TINTS = {
  AgentLsTintBlue = { 0x5080e0, 0.13, 236, 254 },
  AgentLsTintGrey = { 0x808080, 0.11, 235, 255 },
  AgentLsTintGreen = { 0x20b050, 0.18, 22, 194 },
  AgentLsTintRed = { 0xf04040, 0.18, 52, 224 },
}

local function mix_tints()
  local is_dark = vim.o.background == 'dark'
  local base = vim.api.nvim_get_hl(0, { name = 'Normal', link = false }).bg or is_dark and 0x181818 or 0xffffff
  for group, tint in pairs(TINTS) do
    local mixed = 0
    for _, unit in ipairs({ 0x10000, 0x100, 1 }) do
      local ours, theirs = math.floor(tint[1] / unit) % 256, math.floor(base / unit) % 256
      mixed = mixed + math.floor(theirs + (ours - theirs) * tint[2]) * unit
    end
    vim.api.nvim_set_hl(0, group, { bg = mixed, ctermbg = tint[is_dark and 3 or 4] })
  end
end

-- Default links outlast a change of colour scheme.
for group, target in pairs(LINKS) do
  vim.api.nvim_set_hl(0, group, { link = target, default = true })
end
mix_tints()
local group = vim.api.nvim_create_augroup('agent-ls.highlights', {})
vim.api.nvim_create_autocmd('ColorScheme', { group = group, callback = mix_tints })
vim.api.nvim_create_autocmd('OptionSet', { group = group, pattern = 'background', callback = mix_tints })
